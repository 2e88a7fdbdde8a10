"""A proxy on loopback that only counts who connects to it."""

import socketserver
import threading

PROXY_VARIABLES = ["http_proxy", "https_proxy", "grpc_proxy"]


class MockProxy(socketserver.TCPServer):
    def __init__(self, monkeypatch, variable):
        """Makes itself the only proxy of the environment, with no exceptions."""
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.connections = 0
        for name in [*PROXY_VARIABLES, "no_proxy", "no_grpc_proxy"]:
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(variable, f"http://127.0.0.1:{self.server_address[1]}")
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def verify_request(self, *_):
        self.connections += 1
        return False

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @staticmethod
    def spellings_of(address):
        hosts = ["127.0.0.1", "localhost", "dns:///0.0.0.0", "ipv4:127.0.0.1"]
        return [address.replace("127.0.0.1", host) for host in hosts]
