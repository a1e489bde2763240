package worker

import (
	"bufio"
	"encoding/gob"
	"os"
	"os/exec"
	"syscall"
)

// process is the parent's end of one worker.
type process struct {
	command *exec.Cmd
	socket  *os.File
	replies *bufio.Reader
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// The program's file as it was at the start. If that is unknown, executable has its fallback.
var (
	programPath, _ = os.Executable()
	programFile, _ = os.Stat(programPath)
)

// executable prefers the program's own path, as under an emulator or a loader the kernel's link names
// that tool. The link serves once the program has been replaced on disk, perhaps by another version.
func executable() string {
	if now, err := os.Stat(programPath); err == nil && os.SameFile(now, programFile) {
		return programPath
	}
	return "/proc/self/exe"
}

func start(name string) (*process, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// Without blocking, a wait for the worker holds no thread.
	err = syscall.SetNonblock(ends[0], true)
	ours, theirs := os.NewFile(uintptr(ends[0]), name), os.NewFile(uintptr(ends[1]), name)
	defer theirs.Close()
	command := &exec.Cmd{
		Path:       executable(),
		Args:       []string{name},
		Env:        append(os.Environ(), roleVariable+"="+name, "GOMAXPROCS=1"), // C starts its own threads
		ExtraFiles: []*os.File{theirs},
		// A Ctrl-C reaches the parent's group only, and the parent may finish what it has begun.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err == nil {
		// Nothing is written to this pipe. The kernel closes it when the parent ends, in whatever way.
		_, err = command.StdinPipe()
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		ours.Close()
		return nil, err
	}
	replies := bufio.NewReaderSize(ours, 1<<16)
	return &process{command, ours, replies, gob.NewEncoder(ours), gob.NewDecoder(replies)}, nil
}

// exchange sends a job and reads its result. It also reports whether the worker was alive to take the job.
func (p *process) exchange(header any, data []byte, result any) (accepted bool, err error) {
	if err := p.encoder.Encode(header); err != nil {
		return false, err
	}
	if _, err := p.socket.Write(data); err != nil {
		return false, err
	}
	if _, err := p.replies.ReadByte(); err != nil {
		return false, err
	}
	return true, p.decoder.Decode(result)
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // fails only if it has ended already
}

// stop ends the worker, and says how it ended.
func (p *process) stop() *os.ProcessState {
	p.kill()
	p.socket.Close()
	_ = p.command.Wait() // the state says the same
	return p.command.ProcessState
}
