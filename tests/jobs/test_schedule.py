import json
import re

import pytest
import yaml

from tests.jobs.kubernetes import kubernetes
from tests.jobs.readers import actionlint, command_of, cron_jobs, needs_systemd, pod_of, systemd_analyze

IMAGE = "--image=registry.example.com/team/job:1"
MATRIX = ["rtx5090-tf", "--python=3.11,3.12", "--gpu=RTX 4090", "--gpu=sm_120", f"{IMAGE}-{{python}}"]
UNUSUAL = ["--time-zone=Europe/Berlin", "--cron=*/20 1 1,15 * mon-fri", "--keep=3", "--option=--jobs=4"]


@pytest.mark.toolchain
@pytest.mark.acceptance
def test_a_real_api_server_accepts_it_under_the_restricted_level(schedule, tmp_path):
    extras = ["--pull-secret=registry", "--set=resources.cpus=1.5", "--wheels=mine", "--name=" + "n" * 52]
    texts = [
        schedule(*arguments, "--for=kubernetes").succeeded().out
        for arguments in (["hello", IMAGE], [*MATRIX, *UNUSUAL], [*MATRIX, *extras])
    ]
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    core, batch = "/api/v1/namespaces/jobs", "/apis/batch/v1/namespaces/jobs"
    paths = {"CronJob": f"{batch}/cronjobs", "PersistentVolumeClaim": f"{core}/persistentvolumeclaims"}
    with kubernetes(tmp_path) as post:
        assert post("/api/v1/namespaces", json.dumps({"metadata": {"name": "jobs", "labels": labels}})).ok
        assert post(f"{core}/serviceaccounts", "metadata: {name: default}").ok
        pods = []
        for document in (each for text in texts for each in text.split("\n---\n")[1:]):
            kind = yaml.safe_load(document)["kind"]
            answer = post(paths[kind], document)
            assert (answer.status_code, answer.headers.get("Warning")) == (201, None), answer.text
            pods += [pod_of(answer.json())] if kind == "CronJob" else []
        assert len(pods) == 5

        # The level is enforced on pods, which no controller makes here.
        def admit(pod):
            return post(f"{core}/pods", json.dumps({"metadata": {"generateName": "job-"}, "spec": pod}))

        assert [admit(pod).status_code for pod in pods] == [201] * 5
        del pods[0]["securityContext"]["runAsNonRoot"]
        assert 'violates PodSecurity \\"restricted' in admit(pods[0]).text


@pytest.mark.toolchain
def test_actionlint_accepts_the_workflow(schedule, tmp_path):
    for arguments in (["hello", "--image=job", "--runs-on=ubuntu-24.04"], [*MATRIX, *UNUSUAL]):
        schedule(*arguments, "--for=github", "--out=.").succeeded()
    first, second = tmp_path.glob("*.yml")
    assert actionlint(first, second) == (0, "")
    first.write_text(first.read_text().replace('"$IMAGE"', "$IMAGE"))
    assert "shellcheck" in actionlint(first)[1]


@needs_systemd
def test_systemd_accepts_the_timer_and_its_service(schedule):
    files = (
        schedule(*MATRIX[:-1], *UNUSUAL, "--for=systemd", "--out=units", "--json").succeeded().json["files"]
    )
    done = systemd_analyze("verify", *files)
    assert done.returncode == 0
    assert b"nightly-" not in done.stdout + done.stderr
    with open(files[1], "a") as timer:  # noqa: PTH123
        timer.write("[Timer]\nOnCalendar=*-*-* 25:00\n")
    assert b"nightly-" in systemd_analyze("verify", *files).stderr


def test_each_python_gets_a_job_and_an_image_and_they_share_the_wheels(schedule):
    text = schedule(*MATRIX, "--for=kubernetes", "--test").succeeded().out
    jobs = cron_jobs(text)
    assert [pod_of(job)["containers"][0]["image"][-6:] for job in jobs] == ["1-3.11", "1-3.12"]
    assert command_of(jobs[1])[1:] == [
        *("nightly", "--out=/out", "--engine=in-place", "--python=3.12"),
        *("--gpu=RTX 4090", "--gpu=sm_120", "--test", "--", "rtx5090-tf"),
    ]
    assert {job["spec"]["concurrencyPolicy"] for job in jobs} == {"Forbid"}
    claims = [each for each in yaml.safe_load_all(text) if each["kind"] == "PersistentVolumeClaim"]
    modes = {each["metadata"]["name"]: each["spec"]["accessModes"] for each in claims}
    used = [
        [each["persistentVolumeClaim"]["claimName"] for each in pod_of(job)["volumes"][:2]] for job in jobs
    ]
    assert [[modes[name] for name in names] for names in used] == [[["ReadWriteOnce"], ["ReadWriteMany"]]] * 2
    assert len(modes) == 3


@pytest.mark.parametrize(
    ("arguments", "requests", "limits"),
    [
        (["rtx5090-tf"], {"cpu": "8000m", "memory": "24576Mi"}, {"memory": "24576Mi"}),
        (
            ["hello", "--set=resources.cpus=0.5", "--set=resources.memory=1.5G"],
            {"cpu": "500m", "memory": "1536Mi"},
            {"cpu": "500m", "memory": "1536Mi"},
        ),
    ],
)
def test_resources_come_from_the_profile(schedule, arguments, requests, limits):
    (job,) = cron_jobs(schedule(*arguments, IMAGE, "--for=kubernetes").succeeded().out)
    assert pod_of(job)["containers"][0]["resources"] == {"requests": requests, "limits": limits}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "needs --image"),
        ([IMAGE, "--cron=0 25 * * *"], "its hour is 25"),
        ([IMAGE, "--python=3.11", "--python=3.12"], "different toolchains.*job:1-{python}"),
        (["--image=https://Registry/job"], "not a name for an image"),
        (["--image=job:${{ github.ref }}"], "not a name for an image"),
        ([IMAGE, "--name=My Job"], "cannot name a job"),
        ([IMAGE, "--wheels=/srv/wheels"], "Only systemd takes a folder"),
        ([IMAGE, "--time-zone=berlin"], "Did you mean Europe/Berlin"),
        ([IMAGE, "--option=--jbos=2"], "nightly would refuse"),
        ([IMAGE, "--option=other"], "no option of nightly"),
        ([IMAGE, "--option=--out=/x"], "where it goes"),
        ([IMAGE, "--option=--engine=docker"], "only the in-place engine"),
        ([IMAGE, "--option=--remote-cache=https://me:hunter2@cache.example"], "had a credential"),
        ([IMAGE, "--set=smoke.script=mine.py"], "to `buildkit image` alone"),
        ([IMAGE, "--set=source.git=git@git.example:x.git", "--set=source.ref=main"], "by SSH"),
        ([IMAGE, "--runs-on=big"], "is for --for github"),
        ([IMAGE, "--for=github", "--runs-on=${{ x }}"], "not a runner's label"),
        ([IMAGE, "--for=github", "--cron=0,58 * * * *"], "at most every 5 minutes"),
        ([IMAGE, "--for=systemd"], "not an image"),
    ],
)
def test_refusals(schedule, tmp_path, arguments, said):
    ran = schedule("hello", "--for=kubernetes", *arguments, "--out=files", "--json")
    assert (ran.code, ran.json["status"]) == (2, "failed")
    assert re.search(said, ran.err, re.DOTALL)
    assert "hunter2" not in ran.err + ran.out
    assert not list(tmp_path.iterdir())


def test_it_replaces_only_its_own_files(schedule, tmp_path):
    for _ in range(2):
        schedule("hello", "--for=systemd", "--out=.").succeeded()
    (tmp_path / "nightly-hello.timer").write_text("mine")
    assert "has changed since buildkit wrote it" in schedule("hello", "--for=systemd", "--out=.").err
    assert (tmp_path / "nightly-hello.timer").read_text() == "mine"
