# Settings that all tasks in this folder share.

# No network at any time, so that Harbor runs these tasks without pulling its helper images.
# For an agent that Harbor installs in the container, use `network: policy`.
network: offline
