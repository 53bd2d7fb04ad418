"""Real git over HTTP behind a password, with a mock of what gh and glab ask of GitHub and GitLab."""

import asyncio
import base64
import os
from contextlib import asynccontextmanager

from aiohttp import web

from .repositories import git

HOST = "forge.test"
PASSWORD = "password-of-the-host"


class Forge:
    def __init__(self, folder):
        self.folder, self.bare = folder, folder / "team/project.git"
        self.bare.mkdir(parents=True)
        git(self.bare, "init", "-q", "--bare", "-b", "main")
        self.pulls = []
        self.large_files = {}

    @asynccontextmanager
    async def serving(self):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_post("/api/graphql", self._github)
        app.router.add_route("*", "/api/v4/{path:.*}", self._gitlab)
        app.router.add_post("/team/project.git/info/lfs/objects/batch", self._lfs_batch)
        app.router.add_put("/lfs/{oid}", self._lfs_put)
        app.router.add_route("*", "/team/{path:.*}", self._git)
        runner = web.AppRunner(app)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            self.address = f"127.0.0.1:{runner.addresses[0][1]}"
            await web.UnixSite(runner, self.folder / "sock").start()
            yield self
        finally:
            await runner.cleanup()

    def log_in(self, daemon):
        """Gives the daemon's user credentials. Whatever the tools send comes here, and goes nowhere else."""
        home, url = daemon.folder / "user", f"http://{self.address}"
        files = {
            ".gitconfig": f'[url "{url}/"]\npushInsteadOf = https://{HOST}/\n[credential]\nhelper = store\n',
            ".git-credentials": f"http://user:{PASSWORD}@{self.address}\n",
            ".config/gh/config.yml": f"http_unix_socket: {self.folder}/sock\n",
            ".config/gh/hosts.yml": f"{HOST}:\n  oauth_token: dummy\n  user: user\n",
            ".config/glab-cli/config.yml": f"host: {HOST}\ntelemetry: false\nhosts:\n  {HOST}:\n"
            f"    token: dummy\n    api_host: {self.address}\n    api_protocol: http\n",
        }
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).touch(0o600)
            (home / name).write_text(text)
        daemon.env |= {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}

    async def _git(self, request):
        if (
            request.headers.get("Authorization")
            != f"Basic {base64.b64encode(f'user:{PASSWORD}'.encode()).decode()}"
        ):
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "user",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string,
            "CONTENT_TYPE": request.content_type,
        }
        pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
        backend = await asyncio.create_subprocess_exec("git", "http-backend", env=env, **pipes)
        head, _, body = (await backend.communicate(await request.read()))[0].partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return web.Response(status=int(headers.pop("Status", "200")[:3]), headers=headers, body=body)

    async def _lfs_batch(self, request):
        objects = (await request.json())["objects"]
        for each in objects:
            each["actions"] = {"upload": {"href": f"http://{self.address}/lfs/{each['oid']}"}}
        return web.json_response({"objects": objects}, content_type="application/vnd.git-lfs+json")

    async def _lfs_put(self, request):
        self.large_files[request.match_info["oid"]] = await request.read()
        return web.Response()

    async def _github(self, request):
        asked = await request.json()
        query, given = asked["query"], (asked.get("variables") or {}).get("input")
        if "createPullRequest" in query:
            self.pulls.append({**given, "head": given["headRefName"], "base": given["baseRefName"]})
        elif "updatePullRequest" in query:
            self.pulls[0] |= given
        pull = {"id": "PR", "number": 1, "url": f"https://{HOST}/team/project/pull/1"}
        if "mutation" in query:
            data = {"createPullRequest": {"pullRequest": pull}} if "create" in query else {}
        elif "__type" in query or query.startswith("query PullRequestProjectItems"):
            data = {}
        elif "pullRequests(" in query:
            data = {"repository": {"pullRequests": {"nodes": [pull] * len(self.pulls)}}}
        elif "pullRequest(" in query:
            data = {"repository": {"pullRequest": pull}}
        else:
            project = {"id": "R", "name": "project", "owner": {"login": "team"}, "viewerPermission": "WRITE"}
            data = {"repository": {**project, "defaultBranchRef": {"name": "main"}}}
        return web.json_response({"data": data})

    async def _gitlab(self, request):
        pull = {
            "id": 1,
            "iid": 1,
            "state": "opened",
            "web_url": f"https://{HOST}/team/project/-/merge_requests/1",
        }
        if request.method != "GET":
            given = await request.json()
            given["body"] = given["description"]
            if request.method == "POST":
                self.pulls.append({"head": given["source_branch"], "base": given["target_branch"]})
            self.pulls[0] |= given
        elif request.path.endswith("/merge_requests"):
            return web.json_response([pull] * len(self.pulls))
        elif "/merge_requests/" not in request.path:
            project = {"id": 1, "path_with_namespace": "team/project", "default_branch": "main"}
            links = dict.fromkeys(("web_url", "http_url_to_repo"), f"https://{HOST}/team/project")
            return web.json_response({**project, **links, "merge_requests_enabled": True})
        return web.json_response(pull)
