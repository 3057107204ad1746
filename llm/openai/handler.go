// Package openai serves a model through OpenAI's HTTP API: /v1/models, /v1/completions
// and /v1/chat/completions, with streaming. It has no authentication.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/weft-gpu/weft/llm"
	"github.com/weft-gpu/weft/llm/tokenizer"
)

// Options is how a model is served.
type Options struct {
	// Name is the model's name in responses. Requests may give any.
	Name string
	// Sessions is how many requests are answered at once, while others wait. 0 means 1.
	Sessions int
	// Session is the size of each.
	Session llm.SessionOptions
	// MaxRequestBytes limits a request's body. 0 means 4 MiB.
	MaxRequestBytes int64
}

// Handler answers requests. It stops generating when a client leaves.
type Handler struct {
	options   Options
	model     *llm.Model
	tokenizer *tokenizer.Tokenizer
	sessions  *pool
	routes    *http.ServeMux
	started   time.Time
}

// NewHandler allocates the sessions. Close frees them.
func NewHandler(model *llm.Model, options Options) (*Handler, error) {
	if options.Sessions < 0 || options.MaxRequestBytes < 0 {
		return nil, errors.New("openai: the number of sessions or the size of a request is negative")
	}
	options.MaxRequestBytes = cmp.Or(options.MaxRequestBytes, 4<<20)
	h := &Handler{options: options, model: model, routes: http.NewServeMux(), started: time.Now()}
	var err error
	if h.tokenizer, err = model.Tokenizer(); err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	if h.sessions, err = newPool(model, max(options.Sessions, 1), options.Session); err != nil {
		return nil, err
	}
	h.routes.HandleFunc("GET /v1/models", h.listModels)
	h.routes.HandleFunc("POST /v1/completions", h.endpoint(false))
	h.routes.HandleFunc("POST /v1/chat/completions", h.endpoint(true))
	return h, nil
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.routes.ServeHTTP(w, r) }

// Close frees the sessions, after the server has shut down.
func (h *Handler) Close() error { return h.sessions.close() }

func (h *Handler) listModels(w http.ResponseWriter, _ *http.Request) {
	model := object{"id": h.options.Name, "object": "model", "created": h.started.Unix(), "owned_by": "weft"}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{model}})
}

func (h *Handler) endpoint(chat bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out := newResponse(w, h.options.Name, chat)
		j, err := h.readJob(http.MaxBytesReader(w, r.Body, h.options.MaxRequestBytes), chat)
		if err != nil {
			out.fail(http.StatusBadRequest, err)
		} else if err := h.complete(r.Context(), j, out); err != nil {
			out.fail(http.StatusInternalServerError, err)
		}
	}
}

// job is a request that has been checked.
type job struct {
	prompt        []int
	options       llm.Options
	stream, usage bool
}

func (h *Handler) readJob(body io.Reader, chat bool) (job, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return job{}, err
	}
	var r request
	if err := cmp.Or(json.Unmarshal(data, &r), refuseUnsupported(data)); err != nil {
		return job{}, err
	}
	j := job{stream: r.Stream, usage: r.StreamOptions.IncludeUsage}
	if j.options, err = r.options(chat); err != nil {
		return j, err
	}
	if chat {
		j.prompt, err = h.tokenizer.EncodeChat(r.messages())
	} else {
		j.prompt, err = r.prompt(h.tokenizer, h.model.Vocabulary())
	}
	return j, err
}

func (h *Handler) complete(ctx context.Context, j job, out *response) error {
	session, err := h.sessions.take(ctx)
	if err != nil {
		return err
	}
	defer h.sessions.put(session)

	out.streaming = j.stream
	generated, reason := 0, "length"
	for token, err := range session.Generate(ctx, j.prompt, j.options) {
		if errors.Is(err, llm.ErrContextFull) && generated > 0 {
			break
		}
		if err == nil {
			err = out.add(token.Text)
		}
		if err != nil {
			return err
		}
		if generated++; token.End == llm.Stopped {
			reason = "stop"
		}
	}
	usage := object{"prompt_tokens": len(j.prompt), "completion_tokens": generated, "total_tokens": len(j.prompt) + generated}
	return out.finish(reason, usage, j.usage)
}
