// Bench times Weft against the same work in CUDA C. README.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/weft-gpu/weft"
)

//go:generate go tool weftgen

func main() {
	log.SetFlags(0)
	peer := flag.String("peer", "", "the `program` compiled from peers/main.cu; run.sh sets it")
	backends := flag.String("backends", "cuda,vulkan", "the `list` of backends to time")
	check := flag.Bool("check", false, "only check Weft's results, at a small size, on the default device")
	flag.Parse()

	chosen, err := findRows(flag.Args())
	switch {
	case err != nil:
	case *check:
		err = checkRows(chosen)
	case *peer == "":
		err = errors.New("use bench/run.sh to time the rows, or -check to try them")
	default:
		err = compareRows(chosen, *peer, strings.Split(*backends, ","))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func checkRows(chosen []row) error {
	dev, err := weft.Open()
	if err != nil {
		return err
	}
	defer dev.Close()
	for _, r := range chosen {
		if err := checkWeft(dev, r.pose(r.small)); err != nil {
			return fmt.Errorf("%s on %s: %w", r.name, dev.Name(), err)
		}
		fmt.Printf("%s\t%s\tok\n", r.name, dev.Info().Backend)
	}
	return nil
}

// compareRows goes on after a failure, so that one run gives every figure it can.
func compareRows(chosen []row, peer string, backends []string) error {
	card, err := peerCard()
	if err != nil {
		return err
	}
	var devices []*weft.Device
	var errs []error
	for _, backend := range backends {
		dev, err := weft.Open(weft.WithName(backend + ": " + card))
		if err != nil {
			errs = append(errs, err)
			continue
		}
		defer dev.Close()
		log.Printf("%s (%s)", dev.Name(), dev.Info().Driver)
		devices = append(devices, dev)
	}
	for _, r := range chosen {
		errs = append(errs, compare(os.Stdout, r, peer, devices))
	}
	return errors.Join(errs...)
}

// peerCard returns the model of CUDA's first card, which is the one the peer uses.
func peerCard() (string, error) {
	infos, err := weft.Devices()
	for _, info := range infos {
		if model, ok := strings.CutPrefix(info.Name, "cuda: "); ok {
			return model, nil
		}
	}
	return "", errors.Join(err, errors.New(`the peer needs a CUDA device; "weft devices" says why there is none`))
}

// compare prints r's line for each device.
func compare(out io.Writer, r row, peer string, devices []*weft.Device) error {
	p := r.pose(r.size)
	theirs, err := timePeer(peer, r.name, p)
	if err != nil {
		return fmt.Errorf("%s, the peer: %w", r.name, err)
	}
	var errs []error
	for _, dev := range devices {
		ours, err := timeWeft(dev, p)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s on %s: %w", r.name, dev.Name(), err))
			continue
		}
		fmt.Fprintf(out, "%s\t%s\t%.1f\t%.1f\t%s\t%.3f\n",
			r.name, dev.Info().Backend, p.figure(ours), p.figure(theirs), r.unit, theirs/ours)
	}
	return errors.Join(errs...)
}
