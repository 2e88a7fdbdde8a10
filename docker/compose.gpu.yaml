# Gives the daemon every NVIDIA GPU. The host needs NVIDIA's container toolkit.
services:
  quern:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility]
