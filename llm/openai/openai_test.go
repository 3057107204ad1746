package openai

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"

	client "github.com/openai/openai-go"
	"github.com/openai/openai-go/option"

	"github.com/weft-gpu/weft"
	"github.com/weft-gpu/weft/gguf"
	"github.com/weft-gpu/weft/internal/gguftest"
	"github.com/weft-gpu/weft/llm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig serves a small random model that never stops by itself, to OpenAI's own client.
type rig struct {
	client.Client
	handler *Handler
	server  *httptest.Server
}

func newRig(t *testing.T, options Options) rig {
	f := gguftest.Model("llama")
	f.Metadata["tokenizer.ggml.eos_token_id"], f.Metadata["llama.context_length"] = int32(-1), uint32(1<<18)
	dev := must(weft.Open(weft.WithName("cpu:"), weft.WithDebug()))
	model := must(llm.Load(t.Context(), dev, must(gguf.Parse(f.Bytes())), llm.LoadOptions{}))
	options.Name = "small"
	handler := must(NewHandler(model, options))
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.Close()
		err := handler.Close()
		model.Close()
		if err := errors.Join(err, dev.Close()); err != nil {
			t.Error(err)
		}
	})
	return rig{client.NewClient(option.WithBaseURL(server.URL+"/v1"), option.WithAPIKey("unused"), option.WithMaxRetries(0)), handler, server}
}

// direct generates without the server.
func (r rig) direct(t *testing.T, prompt string, options llm.Options) (text string) {
	s := must(r.handler.model.NewSession(llm.SessionOptions{}))
	defer s.Close()
	for token, err := range s.Generate(t.Context(), r.handler.tokenizer.EncodeSpecial(prompt), options) {
		text += must(token, err).Text
	}
	return text
}

func chatParams(text string) client.ChatCompletionNewParams {
	return client.ChatCompletionNewParams{
		Model: "any", Temperature: client.Float(0), MaxCompletionTokens: client.Int(20),
		Messages: []client.ChatCompletionMessageParamUnion{
			client.DeveloperMessage("Hi"), client.UserMessage([]client.ChatCompletionContentPartUnionParam{client.TextContentPart(text)}),
		},
	}
}

func TestModels(t *testing.T) {
	r := newRig(t, Options{})
	if page := must(r.Models.List(t.Context())); len(page.Data) != 1 || page.Data[0].ID != "small" {
		t.Errorf("got %s", page.RawJSON())
	}
}

func TestChat(t *testing.T) {
	r, params := newRig(t, Options{}), chatParams("you")
	want := r.direct(t, "<s>s:Hi</s>u:you</s>a:", llm.Options{MaxTokens: 20})
	check := func(got client.ChatCompletion) {
		t.Helper()
		c := got.Choices[0]
		if c.Message.Content != want || c.Message.Role != "assistant" || c.FinishReason != "length" || got.Usage.PromptTokens != 14 || got.Usage.TotalTokens != 34 {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	check(*must(r.Chat.Completions.New(t.Context(), params)))

	params.StreamOptions.IncludeUsage = client.Bool(true)
	stream, chunks := r.Chat.Completions.NewStreaming(t.Context(), params), 0
	var whole client.ChatCompletionAccumulator
	for ; stream.Next(); chunks++ {
		whole.AddChunk(stream.Current())
	}
	if stream.Err() != nil || chunks < 10 {
		t.Fatalf("%d chunks, then %v", chunks, stream.Err())
	}
	check(whole.ChatCompletion)

	if got := must(r.Chat.Completions.New(t.Context(), chatParams("</s>"))).Usage.PromptTokens; got != 15 {
		t.Errorf("a typed special token makes a prompt of %d tokens", got)
	}
}

func TestCompletions(t *testing.T) {
	r := newRig(t, Options{Session: llm.SessionOptions{Context: 32}})
	params := client.CompletionNewParams{Model: "any", Seed: client.Int(3), TopP: client.Float(0.9)}
	want := r.direct(t, "<s>!", llm.Options{MaxTokens: 16, Sampling: llm.Sampling{Temperature: 1, TopP: 0.9, Seed: 3}})
	for _, params.Prompt = range []client.CompletionNewParamsPromptUnion{
		{OfString: client.String("!")}, {OfArrayOfStrings: []string{"!"}}, {OfArrayOfTokens: []int64{0, 3}},
	} {
		if got := must(r.Completions.New(t.Context(), params)); got.Choices[0].Text != want {
			t.Errorf("got %s, want %q", got.RawJSON(), want)
		}
	}

	params.MaxTokens = client.Int(100)
	if got := must(r.Completions.New(t.Context(), params)); got.Usage.CompletionTokens != 31 || got.Choices[0].FinishReason != "length" {
		t.Errorf("a full context gave %s", got.RawJSON())
	}

	params.Stop.OfString = client.String(want[6:9])
	stream, text := r.Completions.NewStreaming(t.Context(), params), ""
	var last client.CompletionChoice
	for stream.Next() {
		last = stream.Current().Choices[0]
		text += last.Text
	}
	if stream.Err() != nil || text != want[:6] || last.FinishReason != "stop" {
		t.Errorf("got %q, %q, %v; want %q", text, last.FinishReason, stream.Err(), want[:6])
	}
}

func TestMoreRequestsThanSessions(t *testing.T) {
	r := newRig(t, Options{Sessions: 2})
	var group sync.WaitGroup
	for _, text := range []string{"a", "b", "cc", "ddd", "e"} {
		want := r.direct(t, "<s>s:Hi</s>u:"+text+"</s>a:", llm.Options{MaxTokens: 20})
		group.Go(func() {
			if got, err := r.Chat.Completions.New(t.Context(), chatParams(text)); err != nil || got.Choices[0].Message.Content != want {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		})
	}
	group.Wait()
}

// If generating went on, the only session would be taken until the test's time limit.
func TestStopsWhenTheClientLeaves(t *testing.T) {
	r, params := newRig(t, Options{Session: llm.SessionOptions{Context: 1 << 18}}), chatParams("a")
	params.MaxCompletionTokens = client.Int(1 << 18)
	for _, streaming := range []bool{true, false} {
		ctx, leave := context.WithCancel(t.Context())
		if streaming {
			if stream := r.Chat.Completions.NewStreaming(ctx, params); !stream.Next() {
				t.Error(stream.Err())
			}
		} else {
			go func() { _, _ = r.Chat.Completions.New(ctx, params) }()
			for len(r.handler.sessions.turns) == 0 {
				runtime.Gosched()
			}
		}
		leave()
		if _, err := r.Chat.Completions.New(t.Context(), chatParams("b")); err != nil {
			t.Error(err)
		}
		r.handler.sessions.put(must(r.handler.sessions.take(t.Context()))) // so that it is idle again
	}
}

func TestBadRequests(t *testing.T) {
	r := newRig(t, Options{MaxRequestBytes: 200, Session: llm.SessionOptions{Context: 16}})
	for _, c := range []struct {
		path, body string
		status     int
		words      string
	}{
		{"completions", `{"prompt": "a", "n": 1, "tools": [], "stop": null, "user": "x", "top_p": 0}`, 200, "text_completion"},
		{"completions", `{"prompt": "` + strings.Repeat("a", 200) + `"}`, 413, "more than 200 bytes"},
		{"completions", `{"prompt": "` + strings.Repeat("a", 20) + `", "stream": true}`, 400, "context_length_exceeded"},
		{"completions", `{"prompt": `, 400, "unexpected end"},
		{"completions", `{}`, 400, "prompt must be"},
		{"completions", `{"prompt": ["a", "b"]}`, 400, "prompt must be"},
		{"completions", `{"prompt": [97]}`, 400, "ids from 0 to 96"},
		{"completions", `{"prompt": "a", "max_tokens": 0}`, 400, "max_tokens is 0"},
		{"completions", `{"prompt": "a", "temperature": -1}`, 400, "temperature is -1"},
		{"completions", `{"prompt": "a", "temperature": "hot"}`, 400, "emperature"},
		{"completions", `{"prompt": "a", "n": 2}`, 400, "n is not supported"},
		{"completions", `{"prompt": "a", "stop": [` + strings.Repeat(`"a",`, 16) + `"a"]}`, 400, "at most 16"},
		{"chat/completions", `{"messages": []}`, 400, "no messages"},
		{"chat/completions", `{"messages": [{"role": "tool", "content": "a"}]}`, 400, "is not system, user or assistant"},
		{"chat/completions", `{"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}`, 400, "image_url"},
		{"chat/completions", `{"response_format": {"type": "json_object"}}`, 400, "response_format is not supported"},
		{"models", ``, 405, "Not Allowed"},
	} {
		response := must(r.server.Client().Post(r.server.URL+"/v1/"+c.path, "application/json", strings.NewReader(c.body)))
		body := string(must(io.ReadAll(response.Body)))
		if response.Body.Close(); response.StatusCode != c.status || !strings.Contains(body, c.words) {
			t.Errorf("%s: got %d %s", c.body, response.StatusCode, body)
		}
	}
}

func TestFailureOfTheDeviceIsAServerError(t *testing.T) {
	r := newRig(t, Options{})
	r.handler.model.Close()
	_, err := r.Chat.Completions.New(t.Context(), chatParams("a"))
	if failure, is := errors.AsType[*client.Error](err); !is || failure.StatusCode != http.StatusInternalServerError || failure.Type != "server_error" {
		t.Errorf("got %v", err)
	}
}
