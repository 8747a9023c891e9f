# One node, for this machine's own users: docker compose -f docker/compose.yaml up --build
# To serve others, replace ALIGND_ALLOW_ANONYMOUS with ALIGND_API_KEYS_FILE before you widen the port.
services:
  alignd:
    image: alignd
    build: { context: .., dockerfile: docker/Dockerfile }
    environment:
      ALIGND_ALLOW_ANONYMOUS: "true"
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - data:/var/lib/alignd
      - kernels:/var/cache/alignd
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  data:
  kernels:
