"""Downloads, from a server of the test's own. No test may reach any other address."""

import bz2
import hashlib
import shutil
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from files import documents, dump, from_gensim, zipped

import eigenlex
from eigenlex.formats.fetch import CATALOG, Dataset, Remote, fetch

TEXT = b"one two three four\n" * 100
DUMP = bz2.compress(dump([(0, "Ein [[Fluss]]")]).encode())


class Handler(BaseHTTPRequestHandler):
    """Serves `files`; each request takes the next of `breaks` as the most bytes to send.

    Before that, it takes the next of `refusals`: a status, and what to say in `Retry-After`.
    """

    def do_GET(self):
        server, data = self.server, self.server.files.get(self.path)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.asked.append((self.path, start))
        server.agent = self.headers["User-Agent"]
        if server.refusals:
            status, pause = server.refusals.pop(0)
            if status is None:  # The connection is dropped.
                return
            self.send_response(status)
            self.send_header("Retry-After", pause)
            self.end_headers()
            return
        start *= server.resumes
        if data is None or start >= len(data):
            self.send_error(404 if data is None else 416)
            return
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        if server.tells_size:
            self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        self.wfile.write(data[start:][: server.breaks.pop(0) if server.breaks else None])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    connect = socket.create_connection

    def only_here(address, *arguments):
        assert address[0] == "127.0.0.1"
        return connect(address, *arguments)

    monkeypatch.setattr(socket, "create_connection", only_here)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("eigenlex.formats.fetch._SILENT_WAIT_SECONDS", 20)
    monkeypatch.delenv("EIGENLEX_CONTACT", raising=False)
    monkeypatch.setenv("EIGENLEX_CACHE", str(tmp_path / "cache"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.asked, server.breaks = {"/a.txt": TEXT}, [], []
        server.resumes = server.tells_size = True
        server.refusals = []
        monkeypatch.setitem(CATALOG, "sample", Dataset("", (server.url,), (remote("a.txt", TEXT),)))
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def remote(name, data):
    return Remote(name, hashlib.sha256(data).hexdigest(), 2 * len(data))


def kept(tmp_path, name="sample"):
    return {path.name for path in (tmp_path / "cache" / name).iterdir()} - {".lock"}


def test_a_file_is_fetched_once_with_progress(cli, server, tmp_path):
    shares = []
    with eigenlex.using(progress=lambda _, share: shares.append(share)):
        assert fetch("sample").read_bytes() == TEXT
    assert {0, 1} <= set(shares)
    assert cli("fetch", "SAMPLE").out == f"{tmp_path / 'cache' / 'sample' / 'a.txt'}\n"
    assert server.asked == [("/a.txt", 0)]


def test_runs_at_once_share_one_download(server):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: fetch("sample").read_bytes(), range(4))) == {TEXT}
    assert len(server.asked) == 1


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on(server, tmp_path, resumes, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    server.breaks, server.resumes = [500, *[0] * 6], resumes
    with pytest.raises(eigenlex.EigenlexError, match="goes on where it stopped"):
        fetch("sample")
    assert "a.txt" not in kept(tmp_path)
    server.breaks = [700]
    assert fetch("sample").read_bytes() == TEXT
    assert [start for _, start in server.asked][-2:] == ([500, 1200] if resumes else [0, 700])
    assert kept(tmp_path) == {"a.txt"}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", b"rotten"), (".a.txt.partial", b"rotten"), (".a.txt.partial", TEXT)],
    ids=["damaged", "bad start", "whole"],
)
def test_what_an_earlier_run_left_is_checked(tmp_path, name, content):
    fetch("sample").unlink()
    (tmp_path / "cache" / "sample" / name).write_bytes(content)
    assert fetch("sample").read_bytes() == TEXT
    assert kept(tmp_path) == {"a.txt"}


@pytest.mark.parametrize("tells_size", [True, False])
@pytest.mark.parametrize(
    ("content", "phrase"),
    [(b"<html>Sign in</html>", "checksum"), (TEXT * 3, "the limit"), (None, "404")],
    ids=["wrong", "endless", "absent"],
)
def test_a_wrong_file_is_not_kept(cli, server, tmp_path, content, phrase, tells_size):
    server.files["/a.txt"], server.tells_size = content, tells_size
    cli("fetch", "sample").refused(server.url, phrase)
    assert kept(tmp_path) == set()


def test_a_download_goes_on_while_each_try_brings_more(server):
    server.breaks = [100] * 12
    assert fetch("sample").read_bytes() == TEXT
    assert len(server.asked) == 13


@pytest.mark.parametrize("status", [500, 502, 504, None])
def test_a_passing_failure_is_tried_again(server, monkeypatch, status):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.refusals = [(status, "")] * 2
    assert fetch("sample").read_bytes() == TEXT
    export(server, "2026-03-01", {"p1p9": DUMP})
    server.refusals = [(status, "")]
    assert documents(fetch("wikipedia-de-20260301", mirror=server.url)) == ["ein fluss"]
    assert waits == [1, 2, 1]


def test_a_busy_server_is_given_the_time_it_asks_for(cli, server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.refusals = [(429, "7200")]
    cli("fetch", "sample").refused("429", "120 minutes", "EIGENLEX_CONTACT")
    server.refusals = [(429, "0")] * 6
    cli("fetch", "sample").refused("429")
    waits.clear()
    server.refusals = [(429, "3"), (503, "soon"), (429, formatdate(time.time() + 90, usegmt=True))]
    with pytest.warns(eigenlex.EigenlexWarning, match="is busy"):
        assert fetch("sample").read_bytes() == TEXT
    assert waits == [3, 2, pytest.approx(60, abs=31)]


def test_a_bad_certificate_is_named(cli, tmp_path):
    if shutil.which("openssl") is None:
        pytest.skip("needs openssl to make a certificate")
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=a"
    )
    (settings := tmp_path / "settings").write_text("[req]\ndistinguished_name = req\n")
    files = ["-config", settings, "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *files], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.handle_request, daemon=True).start()
        result = cli("fetch", "sample", "--mirror", f"https://127.0.0.1:{secure.server_port}")
    result.refused("certificate is not trusted", "SSL_CERT_FILE")
    assert "offline" not in result.err


def test_wikimedia_is_told_the_users_contact(server, monkeypatch):
    monkeypatch.setattr("eigenlex.formats.fetch.WIKIMEDIA", server.url)
    export(server, "2026-03-01", {"p1p9": DUMP})
    with pytest.warns(eigenlex.EigenlexWarning, match="EIGENLEX_CONTACT"):
        fetch("wikipedia-de-20260301")
    monkeypatch.setenv("EIGENLEX_CONTACT", "me@example.org\n")
    fetch("sample")
    assert server.agent.startswith(f"eigenlex/{eigenlex.__version__} (me@example.org; ")


EXPORTS = "/other/mediawiki_content_current/dewiki"


def export(server, month, parts):
    folder = f"{EXPORTS}/{month}/xml/bzip2"
    named = {f"dewiki-{month}-{pages}.xml.bz2": data for pages, data in parts.items()}
    server.files |= {f"{folder}/{name}": data for name, data in named.items()}
    sums = [f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in named.items()]
    server.files[f"{folder}/SHA256SUMS"] = "".join(sums).encode()


def test_an_export_in_parts_is_whole_or_not_there(cli, server, tmp_path):
    second = bz2.compress(dump([(0, "Ein See"), (1, "Diskussion")]).encode())
    export(server, "2026-03-01", {"p1p9": DUMP, "p20p29": second})
    months = ("2026-02-01", "2026-03-01", "2026-04-01")  # The last is not finished.
    server.files[f"{EXPORTS}/"] = "".join(f'<a href="{m}/">{m}/</a>' for m in months).encode()
    last = f"{EXPORTS}/2026-03-01/xml/bzip2/dewiki-2026-03-01-p20p29.xml.bz2"
    server.files[last] = b"rotten"
    cli("fetch", "wikipedia-de", "--mirror", server.url).refused("checksum")
    assert kept(tmp_path, "wikipedia-de") == {".dewiki-2026-03-01.partial"}
    server.files[last], shares = second, []
    with eigenlex.using(progress=lambda _, share: shares.append(share)):
        folder = fetch("wikipedia-de", mirror=server.url)
    assert documents(folder) == ["ein fluss", "ein see"]
    assert shares[1:] == sorted(shares[1:])
    assert sum("p1p9" in path for path, _ in server.asked) == 1
    server.files = {}
    assert fetch("wikipedia-de", mirror=server.url) == folder


@pytest.mark.parametrize("stale", [True, False])
def test_the_file_of_articles_is_preferred_while_it_is_made(server, stale):
    month = f"{date.today():%Y-%m}-01"
    made = "20200101" if stale else month.replace("-", "")
    name = f"dewiki-{made}-pages-articles.xml.bz2"
    sums = f"{hashlib.sha1(DUMP).hexdigest()}  {name}\n".encode()
    server.files = {
        "/dewiki/latest/dewiki-latest-sha1sums.txt": sums,
        f"/dewiki/{made}/{name}": DUMP,
    }
    export(server, month, {"p1p9": DUMP})
    assert fetch("wikipedia-de", mirror=server.url).name == (f"dewiki-{month}" if stale else name)


def test_offline(cli):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        mirror = f"http://127.0.0.1:{silent.getsockname()[1]}"
        cli("fetch", "text8", "--mirror", mirror).refused("text8.zip", "offline")


def test_the_second_site_stands_in_and_one_set_is_taken_out(server, monkeypatch):
    server.files["/b/a.zip"] = archive = zipped({"x/set1.tab": "c d 2", "x/all.tab": "a b 1"})
    sites = (f"{server.url}/a", f"{server.url}/b")
    monkeypatch.setitem(
        CATALOG, "pairs", Dataset("", sites, (remote("a.zip", archive),), "all.tab")
    )
    assert eigenlex.load_questions(fetch("pairs")).pairs == [("a", "b", 1)]


def test_a_dump_is_checked_against_its_published_list(cli, server, tmp_path):
    name = "zh_min_nanwiki-20260101-pages-articles.xml.bz2"
    sums = f"{'0' * 40}  {name.replace('.xml', '-multistream.xml')}\n"
    listing = "/zh_min_nanwiki/latest/zh_min_nanwiki-latest-sha1sums.txt"
    server.files = {listing: sums.encode(), f"/zh_min_nanwiki/20260101/{name}": DUMP}
    command = ["fetch", "wikipedia-zh-min-nan", "--mirror", server.url, "--json"]
    cli(*command).refused("lists no dump")
    folder = tmp_path / "cache" / "wikipedia-zh-min-nan"
    (folder / f".{name.replace('2026', '2025')}.partial").write_bytes(b"old")
    server.files[listing] += f"{hashlib.sha1(DUMP).hexdigest()}  {name}\n".encode()
    assert documents(Path(cli(*command).json["path"])) == ["ein fluss"]
    assert kept(tmp_path, folder.name) == {name}
    server.files = {}
    assert cli(*command).json["path"] == str(folder / name)
    cli("fetch", "wikipedia-de-20250101", "--mirror", server.url).refused("dewiki/20250101", "404")


def test_googles_checksum_is_that_of_the_real_file(server):
    server.files["/questions-words.txt"] = from_gensim("questions-words.txt").read_bytes()
    assert len(eigenlex.load_questions(fetch("google", mirror=server.url)).families) == 14


@pytest.mark.parametrize(
    ("name", "folder", "families"), [("german", "de", 21), ("ca8", "zh/CA8", 8)]
)
def test_sets_of_several_files(server, data, name, folder, families):
    server.files = {f"/{p.name}": p.read_bytes() for p in (data / "analogy" / folder).iterdir()}
    assert len(eigenlex.load_questions(fetch(name, mirror=server.url)).families) == families


def test_names_and_mirrors(cli, server):
    assert {"text8", "bats"} <= {row["name"] for row in cli("fetch", "--json").json["datasets"]}
    cli("fetch", "wikipedia-../x", "--mirror", server.url).refused("text8", "wikipedia-de")
    cli("fetch", "sample", "--mirror", "elsewhere").refused("https://")
    assert server.asked == []
