package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
)

//go:embed peer.py
var peerScript string

// peer is a running peer.py.
type peer struct {
	command  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

// request asks for the differences from Pixels if there are any, and else for a turn of Seconds.
type request struct {
	Path    string
	Seconds float64
	Pixels  []byte
}

func startPeer(python, peers, prepared string) (*peer, error) {
	command := exec.Command(python, "-c", peerScript)
	command.Env = append(os.Environ(), "PYTHONPATH="+peers, "PYTHONDONTWRITEBYTECODE=1", "ORT_DISABLE_TELEMETRY=1",
		"PEER_DIR="+prepared, "PEER_PRECISION=fp32", "PEER_THREADS=1")
	command.Stderr = os.Stderr
	requests, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &peer{command, requests, json.NewDecoder(replies)}, command.Start()
}

func (p *peer) ask(r request) (reply []float64, err error) {
	if err = json.NewEncoder(p.requests).Encode(r); err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		return nil, fmt.Errorf("the peer did not answer: %w", err)
	}
	return reply, nil
}

func (p *peer) stop() {
	p.requests.Close()
	_ = p.command.Wait() // a failure has shown in ask already
}
