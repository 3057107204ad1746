package openai

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/weft-gpu/weft/llm"
)

type object = map[string]any

// writeTimeout is how long a client that does not read can keep a session from others.
const writeTimeout = 30 * time.Second

// response writes a completion, whole or as server-sent events.
type response struct {
	w               http.ResponseWriter
	id, model       string
	created         int64
	chat, streaming bool

	started bool            // an event has been sent, so the status is settled
	text    strings.Builder // if not streaming
}

func newResponse(w http.ResponseWriter, model string, chat bool) *response {
	return &response{w: w, id: "cmpl-" + rand.Text(), model: model, created: time.Now().Unix(), chat: chat}
}

func (r *response) add(text string) error {
	if !r.streaming {
		r.text.WriteString(text)
	} else if text != "" {
		return r.send(r.body(r.choice(text, nil)))
	}
	return nil
}

func (r *response) finish(reason string, usage object, streamUsage bool) error {
	last := r.body(r.choice(r.text.String(), reason))
	if !r.streaming {
		last["usage"] = usage
		writeJSON(r.w, http.StatusOK, last)
		return nil
	}
	err := r.send(last)
	if streamUsage {
		totals := r.body()
		totals["usage"] = usage
		err = cmp.Or(err, r.send(totals))
	}
	return cmp.Or(err, r.sendEvent("[DONE]"))
}

// fail reports an error, with the given status unless the error calls for another.
func (r *response) fail(status int, err error) {
	problem := object{"message": err.Error(), "type": "invalid_request_error", "param": nil, "code": nil}
	switch tooLarge, is := errors.AsType[*http.MaxBytesError](err); {
	case is:
		status, problem["message"] = http.StatusRequestEntityTooLarge, fmt.Sprintf("the request has more than %d bytes", tooLarge.Limit)
	case errors.Is(err, llm.ErrContextFull):
		status, problem["code"] = http.StatusBadRequest, "context_length_exceeded"
	case status == http.StatusInternalServerError:
		problem["type"] = "server_error"
	}
	if r.started {
		_ = r.send(object{"error": problem}) // the client may be what failed
	} else {
		writeJSON(r.w, status, object{"error": problem})
	}
}

func (r *response) choice(text string, reason any) object {
	choice := object{"index": 0, "finish_reason": reason, "logprobs": nil}
	message := object{"content": text}
	if !r.started {
		message["role"] = "assistant"
	}
	switch {
	case !r.chat:
		choice["text"] = text
	case r.streaming:
		choice["delta"] = message
	default:
		choice["message"] = message
	}
	return choice
}

func (r *response) body(choices ...object) object {
	kind := "text_completion"
	if r.chat {
		if kind = "chat.completion"; r.streaming {
			kind += ".chunk"
		}
	}
	return object{"id": r.id, "object": kind, "created": r.created, "model": r.model, "choices": append([]object{}, choices...)}
}

func (r *response) send(body object) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return r.sendEvent(string(data))
}

func (r *response) sendEvent(data string) error {
	if !r.started {
		r.started = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache")
	}
	return write(r.w, "data: "+data+"\n\n")
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	data, _ := json.Marshal(body) // it holds only strings and integers
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = write(w, string(data)+"\n") // there is nobody left to tell
}

func write(w http.ResponseWriter, text string) error {
	control := http.NewResponseController(w)
	// Not every ResponseWriter has deadlines. One must not run on while the next token is computed.
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := w.Write([]byte(text)); err != nil {
		return err
	}
	if err := control.Flush(); !errors.Is(err, http.ErrNotSupported) {
		return err
	}
	return nil
}
