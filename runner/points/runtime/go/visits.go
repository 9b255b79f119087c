// miscue compiles this file into each package that has a point, under that package's name. So every name in it begins
// with "miscue", and it needs no newer Go than 1.13, whatever go.mod says.
//
// Nothing here may order two goroutines as the race detector sees it, or a race in the program would go unreported.
// That is why it has no lock or atomic, and why it does not call syscall.Read and syscall.Write.
package visits

import (
	miscueRuntime "runtime"
	miscueSyscall "syscall"
	miscueUnsafe "unsafe"
)

var miscueSocket, _ = miscueSyscall.Getenv("MISCUE_GO")

// The places that the keeper wants to hear no more of. Those beyond its length only cost more time.
var miscueOff [1 << 16]bool

var miscueAlwaysReady = func() chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}()

// One goroutine's visit to a function or a line, from reach to leave.
type miscueVisit struct {
	isOpen bool
	socket int
	// The case of a select that is to be taken, and how many more times to try it alone.
	wanted int
	tries  int
}

// Returns -1 if there is no keeper.
func miscueAsk(request string) int {
	if miscueSocket == "" {
		return -1
	}
	socket, err := miscueSyscall.Socket(miscueSyscall.AF_UNIX, miscueSyscall.SOCK_STREAM|miscueSyscall.SOCK_CLOEXEC, 0)
	for err == nil || err == miscueSyscall.EINTR {
		if err = miscueSyscall.Connect(socket, &miscueSyscall.SockaddrUnix{Name: miscueSocket}); err == nil {
			miscueSay(socket, request)
			return socket
		}
	}
	miscueSyscall.Close(socket)
	return -1
}

func miscueSay(socket int, line string) {
	for miscueSyscall.Sendmsg(socket, []byte(line+"\n"), nil, nil, miscueSyscall.MSG_NOSIGNAL) == miscueSyscall.EINTR {
	}
}

// Returns 0 when the keeper has closed the connection.
func miscueHear(socket int) byte {
	for {
		var letter byte
		_, _, err := miscueSyscall.Syscall(miscueSyscall.SYS_READ, uintptr(socket), uintptr(miscueUnsafe.Pointer(&letter)), 1)
		if err != miscueSyscall.EINTR {
			return letter
		}
	}
}

func miscueFinish(socket int) {
	for miscueHear(socket) != 0 {
	}
	miscueSyscall.Close(socket)
}

func miscueLoad(path string) {
	if socket := miscueAsk("load\t" + path); socket >= 0 {
		miscueFinish(socket)
	}
}

func miscueDigits(number int) string {
	if number < 10 {
		return "0123456789"[number : number+1]
	}
	return miscueDigits(number/10) + miscueDigits(number%10)
}

// Such as "goroutine 7", which is how runtime.Stack begins.
func miscueGoroutine() string {
	text := make([]byte, 32)
	miscueRuntime.Stack(text, false)
	end := len("goroutine ")
	for text[end] != ' ' {
		end++
	}
	return string(text[:end])
}

//go:norace
func (visit *miscueVisit) reach(place int) {
	visit.leave()
	if miscueSocket == "" || (place < len(miscueOff) && miscueOff[place]) {
		return
	}
	name := miscueGoroutine()
	socket := miscueAsk("reach\t" + miscueDigits(place) + "\t" + miscueDigits(miscueSyscall.Gettid()) + "\t" +
		name[len("goroutine "):] + "\t" + name)
	for wanted := 0; socket >= 0; {
		switch letter := miscueHear(socket); {
		case letter >= '0' && letter <= '9':
			wanted = wanted*10 + int(letter-'0')
		case letter == 'b':
			own, _, _ := miscueSyscall.Syscall(miscueSyscall.SYS_FCNTL, uintptr(socket), miscueSyscall.F_DUPFD_CLOEXEC, 0)
			go miscueWatch(int(own), name)
		case letter == 'g':
			// A ready case and the added one are equally likely, so 64 tries all miss once in 2^64.
			*visit = miscueVisit{true, socket, wanted, 64}
			return
		case letter == 'o' && place < len(miscueOff):
			miscueOff[place] = true
		case letter == 0:
			miscueSyscall.Close(socket)
			return
		}
	}
}

func (visit *miscueVisit) leave() {
	if visit.isOpen {
		miscueSay(visit.socket, "done")
		miscueFinish(visit.socket)
		*visit = miscueVisit{}
	}
}

func miscueEnd(call, line *miscueVisit) {
	line.leave()
	call.leave()
}

func (visit *miscueVisit) shuns(number int) bool {
	return visit.wanted != 0 && visit.tries > 0 && visit.wanted != number
}

func (visit *miscueVisit) again() chan struct{} {
	// This counts the try whose channels shuns has just chosen.
	visit.tries--
	if visit.wanted == 0 || visit.tries < 0 {
		return nil
	}
	return miscueAlwaysReady
}

func (visit *miscueVisit) took(number int) {
	if visit.wanted != 0 {
		miscueSay(visit.socket, "took\t"+miscueDigits(number))
	}
}

// Tells the keeper when the goroutine of that name waits, unless its visit ends first.
func miscueWatch(socket int, name string) {
	defer miscueSyscall.Close(socket)
	// A struct pollfd that asks for POLLRDHUP.
	hangUp := struct {
		fd             int32
		asked, answers int16
	}{int32(socket), 0x2000, 0}
	for stacks := make([]byte, 1<<16); hangUp.answers == 0; {
		pause := miscueSyscall.NsecToTimespec(2e6)
		miscueSyscall.Syscall6(miscueSyscall.SYS_PPOLL, uintptr(miscueUnsafe.Pointer(&hangUp)), 1,
			uintptr(miscueUnsafe.Pointer(&pause)), 0, 0, 0)
		size := miscueRuntime.Stack(stacks, true)
		if size == len(stacks) {
			stacks = make([]byte, 2*size)
		} else if miscueWaits(string(stacks[:size]), name) {
			miscueSay(socket, "blocks")
			return
		}
	}
}

// The reasons are those of waitReasonStrings in the runtime that are the program's own doing.
func miscueWaits(stacks, name string) bool {
	reasons := []string{"chan ", "select", "sync.", "semacquire", "IO wait", "sleep"}
	for at := range stacks {
		for i := 0; stacks[at] == '\n' && i < len(reasons); i++ {
			wanted := "\n" + name + " [" + reasons[i]
			if at+len(wanted) <= len(stacks) && stacks[at:at+len(wanted)] == wanted {
				return true
			}
		}
	}
	return false
}
