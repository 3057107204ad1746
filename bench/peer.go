package main

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
)

// peers is where their programs are, and the model of the card that they run on.
type peers struct{ dir, card string }

// time checks a peer's result for p, then returns the seconds that its work
// takes. The head of peers/main.cu describes the exchange.
func (ps peers) time(program, rowName string, p problem) (seconds float64, err error) {
	args := []string{rowName, strconv.Itoa(p.size)}
	for _, array := range p.arrays {
		args = append(args, strconv.Itoa(len(array)))
	}
	cmd := exec.Command(ps.dir+string(os.PathSeparator)+program, args...)
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "PEER_CARD="+ps.card)
	to, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	from, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	seconds, err = drivePeer(to, from, p)
	return seconds, errors.Join(err, to.Close(), cmd.Wait())
}

func drivePeer(to io.Writer, from io.Reader, p problem) (seconds float64, err error) {
	for _, array := range p.arrays {
		if _, err := to.Write(array); err != nil {
			return 0, err
		}
	}
	result := make([]byte, len(p.arrays[0]))
	if _, err := io.ReadFull(from, result); err != nil {
		return 0, err
	}
	if err := p.check(result); err != nil {
		return 0, err
	}
	return measure(func(count int) (seconds float64, err error) {
		if err := binary.Write(to, binary.NativeEndian, int64(count)); err != nil {
			return 0, err
		}
		err = binary.Read(from, binary.NativeEndian, &seconds)
		return seconds, err
	})
}
