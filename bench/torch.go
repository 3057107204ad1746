package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
)

// torchPeer is a process that runs peers/tensors.py, whose head describes the exchange.
type torchPeer struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies *json.Decoder
}

//go:embed peers/tensors.py
var torchScript string

func startTorch() (*torchPeer, error) {
	p := &torchPeer{cmd: exec.Command("python3", "-c", torchScript)}
	p.cmd.Stderr = os.Stderr
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.input, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	p.replies = json.NewDecoder(output)
	return p, p.cmd.Start()
}

func (p *torchPeer) stop() error { return errors.Join(p.input.Close(), p.cmd.Wait()) }

func (p *torchPeer) ask(request map[string]any) ([]float64, error) {
	if err := json.NewEncoder(p.input).Encode(request); err != nil {
		return nil, err
	}
	var reply struct {
		Numbers []float64
		Error   string
	}
	if err := p.replies.Decode(&reply); err != nil || reply.Error == "" {
		return reply.Numbers, err
	}
	return nil, errors.New(reply.Error)
}

// pose has the peer do a row's work once, and returns some of the result.
func (p *torchPeer) pose(r *tensorRow, positions []int) ([]float64, error) {
	var operands []map[string]any
	for _, o := range r.operands() {
		dtype := o.Type.String()
		if o.Format != 0 {
			dtype = o.Format.String()
		}
		operands = append(operands, map[string]any{"shape": o.Shape, "dtype": dtype, "lo": o.Lo, "hi": o.Hi, "seed": o.Seed})
	}
	return p.ask(map[string]any{"name": r.c.Name, "order": r.order, "operands": operands, "positions": positions})
}

func (p *torchPeer) check(r *tensorRow, s sample) error {
	got, err := p.pose(r, s.positions)
	if err != nil {
		return err
	}
	// This only shows that it does the same work. PyTorch makes no promise of accuracy.
	loose := r.c
	loose.Slack = 20 * max(loose.Slack, 1)
	return loose.Compare(r.c.ResultType(r.dtype), s.positions, got, s.want)
}

func (p *torchPeer) time(r *tensorRow) (seconds float64, err error) {
	if _, err := p.pose(r, []int{0}); err != nil {
		return 0, err
	}
	return measure(func(count int) (float64, error) {
		numbers, err := p.ask(map[string]any{"count": count})
		if err != nil {
			return 0, err
		}
		return numbers[0], nil
	})
}
