"""A stand-in for a chat API, on loopback.

usage: chat_stand_in.py PORT

script.json lists its answers in order, each as [status, headers, body]; the last one repeats.
A body that is a list is sent as a stream of events.
Requests go to requests.jsonl.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

script = json.loads(Path("script.json").read_text())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open("requests.jsonl", "a") as log:
            print(json.dumps([self.path, dict(self.headers), request]), file=log)
        status, headers, document = script.pop(0) if len(script) > 1 else script[0]
        if status == 0:  # the connection is dropped
            return
        body = json.dumps(document).encode()
        if isinstance(document, list):
            body = "".join(f"data: {json.dumps(event)}\n\n" for event in document).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
