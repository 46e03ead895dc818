"""A real Kubernetes API server, on loopback."""

import secrets
from contextlib import contextmanager

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.daemons import PATIENCE, direct_session, free_ports, running
from tests.support.tools import conda_prefix


@contextmanager
def kubernetes(folder):
    """Yields a function that posts a YAML document to a path of the API, with unknown fields refused."""
    programs = conda_prefix("kubernetes-server", "etcd") / "bin"
    client, peer, port = free_ports(3)
    store, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
    etcd = [programs / "etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync"]
    etcd += [
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peers}",
    ]
    etcd += [f"--initial-advertise-peer-urls={peers}", f"--initial-cluster=default={peers}"]

    token, key = secrets.token_hex(), folder / "accounts.key"
    (folder / "tokens.csv").write_text(f"{token},tester,1,system:masters\n")
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL)
    key.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(*form, serialization.NoEncryption())
    )
    server = [programs / "kube-apiserver", f"--etcd-servers={store}", f"--cert-dir={folder}"]
    server += ["--bind-address=127.0.0.1", f"--secure-port={port}", "--advertise-address=127.0.0.1"]
    server += ["--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"]
    server += [f"--token-auth-file={folder}/tokens.csv", "--service-account-issuer=test"]
    server += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]

    session, url, log = direct_session(), f"https://127.0.0.1:{port}", folder / "apiserver.log"
    session.headers.update({"Authorization": f"Bearer {token}", "Content-Type": "application/yaml"})
    session.verify = str(folder / "apiserver.crt")

    def post(path, document):
        return session.post(f"{url}{path}?fieldValidation=Strict", data=document.encode(), timeout=PATIENCE)

    with (
        running(etcd, folder / "etcd.log", lambda: direct_session().get(f"{store}/health").ok),
        running(server, log, lambda: session.get(f"{url}/readyz").ok),
    ):
        yield post
