"""A private two-node Kubernetes, which the workers of a test run share."""

import hashlib
import io
import json
import os
import platform
import secrets
import shutil
import signal
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest

from .engines import PATH, in_network_of, shared, wait_until
from .relay import Relay
from .rootfs import PERL, write_rootfs

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PROGRAMS = Path(os.environ.get("CODEWORK_TEST_KUBERNETES") or CACHE / "codework-cluster", "env", "bin")
NEEDS = ["containerd", "ctr", "runc", "catatonit", "iptables", "ip", "nsenter", "openssl", "curl", "dpkg"]
ROLE = Path(__file__).parents[2] / "docs" / "kubernetes-role.yaml"
IMAGE = "localhost/sandbox:test"
IMAGE_WITHOUT_BASH = "localhost/pause:test"
API = ("10.200.0.1", 6443)
CGROUPS = Path("/sys/fs/cgroup")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self._cgroup = f"codework-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
        self._env = {"PATH": f"{PROGRAMS}:{PATH}", "HOME": str(folder), "CGROUP": self._cgroup}
        self._child = None

    @property
    def pid(self):
        """Of a process in the network where the API server listens."""
        return int((self.folder / "pid").read_text())

    def kubectl(self, *arguments, input=None):
        """As the administrator. `input` is an object to give it as JSON."""
        enter = ["nsenter", "--net", "--target", str(self.pid)]
        command = [*enter, "kubectl", "--kubeconfig", self.folder / "admin.kubeconfig", *arguments]
        done = subprocess.run(command, env=self._env, input=json.dumps(input), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def relay(self):
        """The API server on this process's loopback."""
        return Relay(lambda: in_network_of(self.pid, lambda: socket.create_connection(API)))

    def answers(self):
        return (self.folder / "ready").exists() and os.path.exists(f"/proc/{self.pid}/ns/net")

    def start(self):
        self._write_images()
        namespaces = ["--pid", "--net", "--mount", "--uts", "--ipc", "--mount-proc", "--kill-child"]
        with open(self.folder / "log", "ab") as log:
            self._child = subprocess.Popen(
                ["unshare", *namespaces, Path(__file__).with_name("cluster.sh")],
                env=self._env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / "pid").write_text(str(self._child.pid))
        try:
            wait_until(lambda: self.answers() or self._child.poll() is not None, "the cluster", seconds=240)
            assert self.answers(), (self.folder / "log").read_text()[-2000:]
        except BaseException:
            self.destroy()
            raise

    def destroy(self):
        if os.path.exists(f"/proc/{self.pid}/ns/net"):
            # The end of the first process of a pid namespace is the end of all the others.
            for first in Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split():
                os.kill(int(first), signal.SIGKILL)
            wait_until(lambda: not os.path.exists(f"/proc/{self.pid}/ns/net"), "the cluster to stop")
        if self._child:
            self._child.wait()
        for group in CGROUPS.glob(f"*/{self._cgroup}"):
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _write_images(self):
        layer = self.folder / "layer.tar"
        write_rootfs(layer, ["perl"], PERL)
        _write_image(self.folder / "sandbox.image", IMAGE, layer, {"Env": ["PATH=/usr/bin"]})
        with tarfile.open(layer, "w", dereference=True) as archive:
            archive.add(shutil.which("catatonit", path=PATH), "pause")
        _write_image(self.folder / "pause.image", IMAGE_WITHOUT_BASH, layer, {"Entrypoint": ["/pause", "-P"]})
        layer.unlink()


def _write_image(target, name, layer, settings):
    """In the format of `docker save`."""
    digest = hashlib.sha256(layer.read_bytes()).hexdigest()
    documents = {
        "manifest.json": [{"Config": "config.json", "RepoTags": [name], "Layers": [layer.name]}],
        "config.json": {
            "os": "linux",
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "config": settings,
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
        },
    }
    with tarfile.open(target, "w") as archive:
        archive.add(layer, layer.name)
        for path, document in documents.items():
            member, text = tarfile.TarInfo(path), json.dumps(document).encode()
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))


class Namespace:
    """Enforces the restricted Pod Security Standard, and has an account with exactly the documented Role."""

    def __init__(self, cluster, security="restricted"):
        self.cluster = cluster
        self.name = f"test-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/enforce": security}
        self.add("v1", "Namespace", self.name, labels=labels)
        self.kubectl("create", "--filename", ROLE)
        self.token = self.kubectl("create", "token", "codework", "--duration", "24h").strip()
        wait_until(lambda: "default" in self.kubectl("get", "serviceaccounts"), "the default account")

    def kubectl(self, *arguments, input=None):
        return self.cluster.kubectl("--namespace", self.name, *arguments, input=input)

    def add(self, version, kind, name, labels=None, **body):
        document = {"apiVersion": version, "kind": kind, "metadata": {"name": name, "labels": labels}, **body}
        self.kubectl("create", "--filename", "-", input=document)

    def items(self, kinds):
        return json.loads(self.kubectl("get", kinds, "--output", "json"))["items"]

    def write_kubeconfig(self, path, address, user=None):
        """Returns what a daemon needs in its environment to use it."""
        authority = str(self.cluster.folder / "ca.crt")
        cluster = {"server": "https://{}:{}".format(*address), "certificate-authority": authority}
        document = {
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user or {"token": self.token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": self.name}}
            ],
        }
        path.write_text(json.dumps(document))
        return {"KUBECONFIG": str(path)}


def shared_cluster():
    pytest.importorskip("kubernetes_asyncio", reason="the kubernetes extra is not installed")
    if os.geteuid() != 0:
        pytest.skip("only root can start a private cluster")
    if not (CGROUPS / "cpuset").is_dir():
        pytest.skip("a private cluster needs version 1 of control groups")
    if not (PROGRAMS / "kubelet").exists():
        pytest.skip("Kubernetes is not installed: run tests/rigs/kubernetes.sh")
    for program in (*NEEDS, "/usr/lib/cni/bridge"):
        if not shutil.which(program, path=PATH):
            pytest.skip(f"a private cluster needs {program}, which is not installed")
    return shared("cluster", Cluster)
