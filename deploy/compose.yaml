# Keys, weights and the study live in ./data, which user 1000 must own. docs/deployment.md has the steps.
services:
  faceserver:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        TORCH_BUILD: ${TORCH_BUILD:-cu132}
    ports: ["5555:5555"]
    volumes: ["./data:/data"]
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
