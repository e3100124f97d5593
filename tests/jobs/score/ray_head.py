"""A two-core Ray cluster on loopback. It prints its address, and runs until its standard input closes."""

import sys

import ray
from ray._private.node import Node

# Even with the dashboard and usage reporting off, this process would ask cloud metadata addresses where it is running.
assert Node.start_api_server
Node.start_api_server = lambda node, **_: setattr(node, "_webui_url", "")

cluster = ray.init(
    "local",
    num_cpus=2,
    num_gpus=0,
    resources={"TPU": 0},
    include_dashboard=False,
    object_store_memory=200_000_000,
    _node_ip_address="127.0.0.1",
    _temp_dir=sys.argv[1],
    log_to_driver=False,
)
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
