"""Prometheus metrics at /metrics and a health check at /health. They hold counts, and nothing from any mail."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector
from waitress.server import create_server

from ..log import FAULTS
from ..policy import Decision
from ..sockets import InetSocket, UnixSocket
from .listener import bind

if TYPE_CHECKING:
    from .service import Service

_SECONDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics(Collector):
    def __init__(self, address: UnixSocket | InetSocket, service: Service) -> None:
        self.service, registry = service, prometheus.CollectorRegistry()
        self.messages = prometheus.Counter(
            "spamlens_messages", "Messages handled", ["action", "route"], registry=registry
        )
        self.seconds = prometheus.Histogram(
            "spamlens_seconds", "Time to a verdict", buckets=_SECONDS, registry=registry
        )
        registry.register(self)
        self.exposition = prometheus.make_wsgi_app(registry)
        server = create_server(self._respond, sockets=[bind(address, mode=0o666)], threads=2, asyncore_use_poll=True)
        threading.Thread(target=server.run, daemon=True).start()

    def count(self, decision: Decision, seconds: float) -> None:
        self.messages.labels(decision.action.value, decision.verdict.route.value if decision.verdict else "none").inc()
        self.seconds.observe(seconds)

    def collect(self) -> Iterable[prometheus.Metric]:
        waiting, buffered = self.service.load()
        yield GaugeMetricFamily("spamlens_queue", "Messages being scored or waiting for a worker", waiting)
        yield GaugeMetricFamily("spamlens_buffered_bytes", "Mail held in memory", buffered)
        yield GaugeMetricFamily("spamlens_workers", "Workers with a loaded model", self.service.pool.ready)
        yield InfoMetricFamily("spamlens_model", "The model in use", {"version": self.service.pool.model})
        faults = CounterMetricFamily("spamlens_faults", "Warnings and errors in the log", labels=["event"])
        for event, count in dict(FAULTS).items():
            faults.add_metric([event], count)
        yield faults

    def _respond(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        if environ["PATH_INFO"] != "/health":
            response: Iterable[bytes] = self.exposition(environ, start_response)
            return response
        healthy = self.service.is_healthy()
        start_response("200 OK" if healthy else "503 Service Unavailable", [("Content-Type", "text/plain")])
        return [b"ok\n" if healthy else b"cannot score mail\n"]
