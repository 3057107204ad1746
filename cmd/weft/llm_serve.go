package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/weft-gpu/weft/llm/openai"
)

type serveCommand struct {
	modelFlags
	templateFlag
	Listen          string `help:"The address to listen on. There is no authentication." default:"127.0.0.1:8080"`
	Sessions        int    `help:"How many requests to answer at once, each with a cache of its own." default:"1"`
	MaxRequestBytes int64  `help:"The largest request." default:"4194304"`
}

func (s serveCommand) Run(ctx context.Context, c console) error {
	if err := s.apply(ctx, c, &s.modelFlags); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", s.Listen) // first, since loading may take long
	if err != nil {
		return err
	}
	defer listener.Close()
	return s.withModel(ctx, c, func(e engine) error {
		name := strings.TrimSuffix(filepath.Base(s.Model), ".gguf")
		handler, err := openai.NewHandler(e.Model, openai.Options{Name: name, Sessions: s.Sessions, Session: s.session(), MaxRequestBytes: s.MaxRequestBytes})
		if err != nil {
			return err
		}
		fmt.Fprintf(c.log, "serving %s on %s at http://%s/v1\n", name, e.device, listener.Addr())
		return errors.Join(serve(ctx, listener, handler), handler.Close())
	})
}

// serve returns once ctx has ended and the requests in progress have stopped.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// Web pages must not reach the server through the user's browser.
	handler = http.NewCrossOriginProtection().Handler(handler)
	if address, is := listener.Addr().(*net.TCPAddr); is && address.IP.IsLoopback() {
		handler = onlyLocalNames(handler)
	}
	server := &http.Server{
		Handler: handler, ReadTimeout: time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	return errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
}

// onlyLocalNames refuses a site whose name has been pointed at this machine.
func onlyLocalNames(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "this server answers only to localhost and loopback addresses", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
