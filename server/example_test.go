package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/warren/warren/server"
)

func ExampleStart() {
	s, err := server.Start(server.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}

	// Members pass s.URL() to warren.Join. The same port answers health checks.
	health, err := http.Head(strings.Replace(s.URL(), "ws", "http", 1) + "/healthz")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(health.Status)

	if err := s.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: 200 OK
}
