package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weft-gpu/weft/internal/gguftest"
	"github.com/weft-gpu/weft/internal/testfiles"
)

func execute(ctx context.Context, c console, args ...string) error {
	command, err := newParser(ctx, c).Parse(append([]string{"llm"}, args...))
	if err != nil {
		return err
	}
	return command.Run()
}

// output runs a command that must succeed.
func output(t *testing.T, input string, args ...string) string {
	t.Helper()
	var out strings.Builder
	if err := execute(t.Context(), console{iotest.OneByteReader(strings.NewReader(input)), &out, io.Discard}, args...); err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	return out.String()
}

// smallModel has the commands run on the CPU, and fail if they leave a buffer behind.
func smallModel(t *testing.T) string {
	t.Setenv("WEFT_DEVICE", "cpu:")
	t.Setenv("WEFT_DEBUG", "1")
	return gguftest.Model("qwen3").Write(t)
}

func wantOutput(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRunTellsTheStory(t *testing.T) {
	want, err := os.ReadFile(testfiles.Path(t, "models/stories260K.greedy32.txt"))
	if err != nil {
		t.Fatal(err)
	}
	got := output(t, "", "run", testfiles.Path(t, "models/stories260K.gguf"), "-p", "Once upon a time", "-n", "32", "--temp", "0")
	wantOutput(t, "Once upon a time"+got+"\n", string(want))
}

func TestTokenize(t *testing.T) {
	model := smallModel(t)
	wantOutput(t, output(t, "! </s>", "tokenize", model, "--raw"), "3 2 30 17 85 32\n")
	wantOutput(t, output(t, "", "tokenize", model, "--raw"), "\n")
	for _, text := range []string{"! </s>", "\ufeff! </s>", "\xff\xfe!\x00 \x00<\x00/\x00s\x00>\x00"} {
		wantOutput(t, output(t, text, "tokenize", model), "0 3 2 1\n")
	}
}

func TestWindowsLineEnds(t *testing.T) {
	if got, err := readAllText("text", strings.NewReader("a\r\nb\rc")); got != "a\nb\rc" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func logitsAfter(t *testing.T, model, tokens string) (logits []float64) {
	for line := range strings.Lines(output(t, "", "logits", model, "--tokens", tokens)) {
		logit, err := strconv.ParseFloat(strings.TrimSpace(line), 64)
		if err != nil {
			t.Fatal(err)
		}
		logits = append(logits, logit)
	}
	return logits
}

func TestRunAndPerplexityFollowTheLogits(t *testing.T) {
	model := smallModel(t)
	logits := logitsAfter(t, model, "0,3,4")
	best := string(rune('!' - 3 + slices.Index(logits, slices.Max(logits))))
	wantOutput(t, output(t, `!"`, "run", model, "-f", "-", "-n", "1", "--temp", "0"), best)

	total := 0.0
	for _, logit := range logits {
		total += math.Exp(logit)
	}
	// Both contexts of four score only their last token, and the rest is dropped.
	got, err := strconv.ParseFloat(strings.TrimSpace(output(t, `!"#x!"$xx`, "perplexity", model, "-c", "4")), 64)
	if want := total / math.Exp((logits[5]+logits[6])/2); err != nil || math.Abs(got/want-1) > 1e-3 {
		t.Errorf("the perplexity is %v, %v; want %v", got, err, want)
	}
}

func TestChatKeepsItsHistory(t *testing.T) {
	model := smallModel(t)
	reply := func(prompt string) string {
		return output(t, "", "run", model, "--special", "-p", prompt, "-n", "6", "--seed", "1")
	}
	first := reply("s:S</s>u:one</s>a:")
	second := reply("s:S</s>u:one</s>a:" + first + "</s>u:two</s>a:")
	wantOutput(t, output(t, "one\r\n\r\ntwo", "chat", model, "--system", "S", "-n", "6", "--seed", "1"), first+"\n"+second+"\n")

	template := filepath.Join(t.TempDir(), "chat.jinja")
	if err := os.WriteFile(template, []byte("[{{ messages[-1].content }}]\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, output(t, "x\n", "chat", model, "--template", template, "-n", "6", "--seed", "1"), reply("[x]")+"\n")
}

func TestInfoAndBench(t *testing.T) {
	model := smallModel(t)
	for pattern, got := range map[string]string{
		`(?s)general.architecture +qwen3\n.*tokens +97 of string\n.*F32 +25 +74240 .*output.weight +F32 +\[97 64\]`: output(t, "", "info", model, "--tensors"),
		`^prompt\t[\d.]+\ttokens/s\ndecode\t[\d.]+\ttokens/s\n$`:                                                    output(t, "", "bench", model, "-p", "20", "-n", "8", "-d", "30", "-r", "1"),
		`^"\\x1b\[2Ja{68}\.\.\."$`: printable("\x1b[2J" + strings.Repeat("a", 100)),
	} {
		if !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("%s does not match\n%s", pattern, got)
		}
	}
}

func TestBadCommands(t *testing.T) {
	model := smallModel(t)
	for _, c := range []struct{ args, input, words string }{
		{"info llm_test.go", "", "not a GGUF file"},
		{"run MODEL --top-p 2", "", "top-p is 2"},
		{"run MODEL -c 4 -p abcdef", "", "the context is full"},
		{"run MODEL -c 1000", "", "the model's 96"},
		{"run MODEL --device absent", "", "absent"},
		{"run MODEL -f -", "a\ncaf\xe9", "not UTF-8 text at line 2"},
		{"chat MODEL", "a\x00b\x00", "not UTF-8"},
		{"logits MODEL --tokens 1,97", "", "token 1 is 97"},
		{"perplexity MODEL", "short", "the text has 6 tokens"},
		{"bench MODEL -r 0", "", "at least one repeat"},
	} {
		args := strings.Fields(c.args)
		args[1] = strings.Replace(args[1], "MODEL", model, 1)
		if err := execute(t.Context(), console{strings.NewReader(c.input), io.Discard, io.Discard}, args...); !strings.Contains(fmt.Sprint(err), c.words) {
			t.Errorf("%s: got %v", c.args, err)
		}
	}
}

// start runs a command until stop, which returns its error. It returns the first line that the command writes.
func start(t *testing.T, in io.Reader, args ...string) (line string, stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- execute(ctx, console{in, w, w}, args...)
		w.Close()
	}()
	line, _ = bufio.NewReader(r).ReadString('\n')
	return line, func() error {
		cancel()
		return <-done
	}
}

func TestInterruptingAChatThatWaits(t *testing.T) {
	silence, keyboard := io.Pipe()
	defer keyboard.Close()
	_, stop := start(t, io.MultiReader(strings.NewReader("hello\n"), silence), "chat", smallModel(t), "-n", "3")
	if err := stop(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestServe(t *testing.T) {
	line, stop := start(t, nil, "serve", smallModel(t), "--listen", "127.0.0.1:0")
	base := regexp.MustCompile(`http://127\S+`).FindString(line)
	if base == "" {
		t.Fatal(line, stop())
	}
	for _, c := range []struct {
		host, site string
		status     int
	}{{"", "", 200}, {"localhost:1", "", 200}, {"site.example", "", 403}, {"", "cross-site", 403}} {
		request, _ := http.NewRequest(http.MethodPost, base+"/completions", strings.NewReader(`{"prompt": "a"}`))
		request.Host, request.Close = c.host, true
		request.Header.Set("Sec-Fetch-Site", c.site)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%+v: got %s", c, response.Status)
		}
	}
	if err := stop(); err != nil {
		t.Error(err)
	}
}
