#!/usr/bin/python3
"""The files under docker/ are well formed, and agree with the server and with each other."""
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

DOCKER = Path("docker")
DOCKERFILE = (DOCKER / "Dockerfile").read_text()


def compose(*names):
    files = [argument for name in names for argument in ("-f", str(DOCKER / name))]
    return yaml.safe_load(subprocess.check_output(["docker-compose", *files, "config"]))


def mounts_of(service):
    """The source and target of each volume. Compose 1 writes them in a string, and Compose 2 in a mapping."""
    return [mount.split(":")[:2] if isinstance(mount, str) else [mount["source"], mount["target"]]
            for mount in service["volumes"]]


def manifests():
    return [item for path in sorted(DOCKER.glob("kubernetes/*.yaml")) for item in yaml.safe_load_all(path.read_text())]


def pods():
    return [item["spec"]["template"] for item in manifests() if "template" in item["spec"]]


def image_volumes():
    return set(yaml.safe_load(re.search(r"^VOLUME (.*)", DOCKERFILE, re.M)[1]))


def test_compose_accepts_each_set_of_files():
    assert list(compose("compose.yaml")["services"]) == ["alignd"]
    with_gpu = compose("compose.yaml", "compose.gpu.yaml")["services"]["alignd"]
    assert with_gpu["read_only"] and with_gpu["deploy"]["resources"]["reservations"]["devices"]
    assert "valkey" in compose("compose.cluster.yaml")["services"]


def test_each_composed_node_has_its_own_address_and_volumes():
    services = compose("compose.cluster.yaml")["services"]
    nodes = {name: service for name, service in services.items() if service["image"] == "alignd"}
    mounts = [mount for node in nodes.values() for mount in mounts_of(node)]
    assert len({source for source, _ in mounts}) == len(mounts) == 6
    assert {target for _, target in mounts} == image_volumes()
    for name, node in nodes.items():
        assert node["environment"]["ALIGND_ADVERTISE"] == f"http://{name}:8080"


def test_the_balancer_asks_every_node_whether_it_is_ready():
    services = compose("compose.cluster.yaml")["services"]
    ((source, _),) = mounts_of(services["balancer"])
    settings = Path(source).read_text()
    upstreams, options = re.search(r"reverse_proxy (.*) \{([^}]*)\}", settings).groups()
    assert upstreams.split() == [f"{name}:8080" for name, service in services.items() if service["image"] == "alignd"]
    assert "health_uri /readyz" in options


def test_every_variable_is_a_setting_of_the_server():
    program = Path(os.environ.get("ALIGND_BUILD", "build")) / "alignd"
    flags = set(re.findall(r"--([a-z-]+)", subprocess.check_output([program, "--help"], text=True)))
    text = "".join(path.read_text() for path in DOCKER.rglob("*") if path.is_file())
    named = {name.lower().replace("_", "-") for name in re.findall(r"ALIGND_([A-Z_]+)", text)}
    assert named and named <= flags, named - flags


def test_every_service_selects_a_pod_with_its_port():
    for service in (item["spec"] for item in manifests() if item["kind"] == "Service"):
        (pod,) = (pod for pod in pods() if pod["metadata"]["labels"] == service["selector"])
        assert service["ports"][0]["targetPort"] == pod["spec"]["containers"][0]["ports"][0]["name"]


def test_containers_have_limits_and_probes_that_need_no_key():
    paths = yaml.safe_load(Path("openapi.yaml").read_text())["paths"]
    for container in (container for pod in pods() for container in pod["spec"]["containers"]):
        assert {"cpu", "memory"} <= container["resources"]["limits"].keys()
        assert container["securityContext"]["readOnlyRootFilesystem"]
        for probe in (container["readinessProbe"], container["livenessProbe"]):
            assert "tcpSocket" in probe or paths[probe["httpGet"]["path"]]["get"]["security"] == []
        if container["name"] == "alignd":
            assert image_volumes() <= {mount["mountPath"] for mount in container["volumeMounts"]}


def main():
    failures = 0
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            try:
                test()
                print(f"ok - {name}")
            except (AssertionError, OSError, subprocess.CalledProcessError) as error:
                failures += 1
                print(f"not ok - {name}: {error!r}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
