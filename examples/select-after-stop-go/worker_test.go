package worker

import (
	"os"
	"testing"
)

// Adds up jobs until it is told to stop.
func work(jobs <-chan int, stop <-chan struct{}, result chan<- int) {
	total := 0
	for {
		select {
		case job := <-jobs:
			total += job
		case <-stop:
			for os.Getenv("VARIANT") == "fixed" && len(jobs) > 0 {
				total += <-jobs
			}
			result <- total
			return
		}
	}
}

func TestFinishesItsJobs(t *testing.T) {
	jobs, stop, result := make(chan int, 1), make(chan struct{}), make(chan int)
	go work(jobs, stop, result)
	jobs <- 5
	close(stop)
	if total := <-result; total != 5 {
		t.Fatalf("a job was dropped: the total is %d", total)
	}
}
