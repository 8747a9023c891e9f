# Adds this machine's NVIDIA GPUs to the one node, through the NVIDIA Container Toolkit:
# docker compose -f docker/compose.yaml -f docker/compose.gpu.yaml up --build
services:
  alignd:
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: all, capabilities: [gpu, compute, utility] }
