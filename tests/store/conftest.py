import hashlib
import re
import threading
from contextlib import suppress
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import agency_files
import pytest

from ensokit.core import months
from ensokit.store import download

INDICES = "/data/indices"
ENSO = "/products/analysis_monitoring/enso"
FOLDERS = {
    "heat_content_index.txt": "/products/analysis_monitoring/ocean/index",
    **dict.fromkeys(["wwv.dat", "wwv_west.dat", "wwv_east.dat", "t300.dat"], "/tao/wwv/data"),
    "tna.data": "/data/correlation",
    "meiv2.data": "/enso/mei/data",
    "dmi.had.long.data": "/data/timeseries/month/data",
}


class Agencies(ThreadingHTTPServer):
    """Today's servers, with synthetic data that are as fresh as the real ones would be.

    ``issues`` are the months that IRI has, ``january`` is its number for that month, and
    ``unissued`` is its answer for another: a status, or "previous" for its newest chart.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.newest = months.ordinal(date.today() - timedelta(days=19))
        self.official = months.ordinal(date.today() - timedelta(days=14))
        self.issues, self.january, self.unissued = range(self.newest - 13, self.newest + 1), 1, 404

        last = months.ordinal(date.today() - timedelta(days=5)) - 1
        observed = agency_files.observed(months.label(last))
        seasons = agency_files.record().loc[agency_files.FIRST : last - 1]
        files = {f"{FOLDERS.get(name, INDICES)}/{name}": text for name, text in observed.items()}
        files[f"{ENSO}/oni/v5/"] = agency_files.tenths_page("ONI", seasons["oni"][:-6])
        files[f"{ENSO}/oni/v6/"] = agency_files.tenths_page("ONI", seasons["oni"])
        files[f"{ENSO}/roni/"] = agency_files.tenths_page("RONI", seasons["roni"])
        files[f"{ENSO}/roni/probabilities/"] = agency_files.cpc_page(self.official)
        files[f"{ENSO}/roni/strengths/"] = agency_files.cpc_page(self.official, strengths=True)
        files[f"{ENSO}/roni/outlook/"] = agency_files.percentile_page(self.official)
        self.last, self.grid = last, None
        self.files = {path: text.encode() for path, text in files.items()}
        self.faults, self.asked, self.sent, self.agents = {}, [], [], set()
        self.finished = threading.Event()

    def otherwise(self, path):
        """An archive's page, a grid, or a status."""
        if "ersst.v6" in path:
            return self.ersst(path)
        if found := re.fullmatch(r"/figure(\d)_plot/(\d+)/(\d+)", path):
            draw = {"3": agency_files.probability_chart, "4": agency_files.plume_chart}[found[1]]
            month = int(found[3]) - self.january
            issue = (int(found[2]) - 1970) * 12 + month
            if 0 <= month < 12 and issue in self.issues:
                return draw(issue).encode()
            return draw(max(self.issues)).encode() if self.unissued == "previous" else self.unissued
        if found := re.search(r"archives/\?type=(\w+)&month=(\d+)&year=(\d+)", path):
            issue = months.ordinal(f"{found[3]}-{found[2]}")
            if issue > self.official:
                return b"<html><body><h1>Official NOAA CPC ENSO Probabilities</h1></body></html>"
            return agency_files.cpc_page(issue, strengths=found[1] == "strengths").encode()

        return 404

    def ersst(self, path):
        """PSL's whole record or NCEI's month, of ``grid`` if a test has set it."""
        grid = agency_files.sst_grid(months.label(self.last)) if self.grid is None else self.grid
        if not (found := re.search(r"(\d{4})(\d\d)\.nc", path)):
            return agency_files.psl_grid(grid)
        month = grid.sel(time=slice(f"{found[1]}-{found[2]}", None))[:1]
        return agency_files.ncei_month(month[0]) if month.size else 404


class Handler(BaseHTTPRequestHandler):
    """Serves ``server.files``. ``server.faults`` lists what goes wrong in a path's next replies."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        server.agents.add(self.headers["User-Agent"])
        body = server.files.get(self.path) or server.otherwise(self.path)
        faults = server.faults.get(self.path)
        match faults.pop(0) if faults else None:
            case int(status):
                self.reply(status, b"no")
            case "stall":
                server.finished.wait(5)
                self.close_connection = True
            case "trickle":
                self.reply(200, b"", length=len(body))
                while not server.finished.wait(0.05):
                    self.wfile.write(b" ")
            case "truncate":
                self.reply(200, body[:-3], length=len(body))
                self.close_connection = True
            case "truncate without a length":
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body[:-3])
                self.close_connection = True
            case "error page":
                self.reply(200, b"<html><body><h1>Down for maintenance</h1></body></html>")
            case str(location):
                self.reply(302, b"", headers={"Location": location})
            case None if isinstance(body, int):
                self.reply(body, b"")
            case None if self.headers["If-None-Match"] == etag(body):
                self.reply(304, b"")
            case None:
                server.sent.append(self.path)
                self.reply(200, body, headers={"ETag": etag(body)})

    def reply(self, status, body, *, length=None, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError):  # the client gave up, as it should
            super().handle()

    def log_message(self, *_):
        pass


def etag(body):
    return f'"{hashlib.sha256(body).hexdigest()}"'


@pytest.fixture
def serve():
    servers = []

    def start():
        server = Agencies()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.finished.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def mirror(serve, home, little_built_in, monkeypatch):
    """The server that ``ENSOKIT_MIRROR`` names, and an empty store."""
    server = serve()
    monkeypatch.setenv("ENSOKIT_MIRROR", server.url)
    monkeypatch.setattr(download, "BACK_OFF_SECONDS", 0.01)
    return server
