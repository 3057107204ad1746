// Bench times Weft against the same work in CUDA C or PyTorch. README.md gives the method.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/weft-gpu/weft"
)

//go:generate go tool weftgen

func main() {
	log.SetFlags(0)
	peers := flag.String("peers", "", "the `directory` of the peers' programs; run.sh sets it")
	backends := flag.String("backends", "cuda,vulkan", "the `list` of backends to time")
	check := flag.Bool("check", false, "only check Weft's results, at a small size, on the default device")
	size := flag.Int("size", 0, "time the rows at this many `elements`, not at their own sizes")
	eager := flag.Bool("eager", false, "time the tensor rows by making and computing each result, not by replaying a program")
	flag.Float64Var(&sampleSeconds, "sample", sampleSeconds, "the least `seconds` in a sample")
	flag.Parse()

	var chosen []row
	var err error
	tensors, others := findTensorRows(flag.Args())
	if len(others) > 0 || flag.NArg() == 0 {
		chosen, err = findRows(others)
	}
	for i := range chosen {
		chosen[i].size = cmp.Or(*size, chosen[i].size)
	}
	switch {
	case err != nil:
	case *check:
		err = checkRows(chosen)
	case *peers == "":
		err = errors.New("use bench/run.sh to time the rows, or -check to try them")
	default:
		err = compareRows(chosen, tensors, *eager, *peers, strings.Split(*backends, ","))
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
func compareRows(chosen []row, tensors []tensorRow, eager bool, peerDir string, backends []string) error {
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
	var all []result
	for _, r := range chosen {
		results, err := compare(r, peers{peerDir, card}, devices)
		printLines(results)
		all, errs = append(all, results...), append(errs, err)
	}
	results, err := compareTensorRows(tensors, devices, eager)
	all, errs = append(all, results...), append(errs, err)
	for _, backend := range backends {
		printLines(summarise(backend, all))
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

func printLines(results []result) {
	for _, r := range results {
		fmt.Println(r)
	}
}

// compare times r on each device that has it, and each of its peers once.
func compare(r row, others peers, devices []*weft.Device) (results []result, err error) {
	p, peerTimes := r.pose(r.size), map[string]float64{}
	var errs []error
	for _, dev := range devices {
		backend := dev.Info().Backend
		peer := r.peer(backend)
		if peer == "" {
			continue
		}
		if peer == plainPeer {
			peerTimes[peer], err = timeWeft(dev, *p.plain)
		} else if _, ok := peerTimes[peer]; !ok {
			peerTimes[peer], err = others.time(peer, r.name, p)
		}
		if err != nil {
			return results, errors.Join(append(errs, fmt.Errorf("%s, %s: %w", r.name, peer, err))...)
		}
		ours, err := timeWeft(dev, p)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s on %s: %w", r.name, dev.Name(), err))
			continue
		}
		theirs := peerTimes[peer]
		results = append(results, result{r.name, backend, r.unit, p.figure(ours), p.figure(theirs), theirs / ours})
	}
	return results, errors.Join(errs...)
}
