// Two goroutines each make a file of their own if nobody has claimed the job yet.
package main

import "os"

func claim(name string, done chan<- error) {
	if _, err := os.Stat("claimed"); err == nil {
		done <- nil
	} else if err := os.WriteFile("claimed", nil, 0o600); err != nil {
		done <- err
	} else {
		done <- os.WriteFile(name, nil, 0o600)
	}
}

func main() {
	done := make(chan error)
	go claim("a", done)
	go claim("b", done)
	if <-done != nil || <-done != nil {
		os.Exit(1)
	}
}
