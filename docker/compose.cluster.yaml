# Three nodes, Valkey and a load balancer on one machine, to try a cluster out:
# docker compose -f docker/compose.cluster.yaml up --build
# Only the load balancer has a port, so the nodes keep their secret in the broker.
x-node: &node
  image: alignd
  build: { context: .., dockerfile: docker/Dockerfile }
  depends_on: [valkey]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped

x-settings: &settings
  ALIGND_ALLOW_ANONYMOUS: "true"
  ALIGND_BROKER: redis://valkey:6379
  ALIGND_THREADS: ${NODE_THREADS:-2}
  ALIGND_MAX_JOB_MEMORY: ${NODE_JOB_MEMORY:-2G}

services:
  node1:
    <<: *node
    environment: { <<: *settings, ALIGND_ADVERTISE: "http://node1:8080" }
    volumes: ["data1:/var/lib/alignd", "kernels1:/var/cache/alignd"]
  node2:
    <<: *node
    environment: { <<: *settings, ALIGND_ADVERTISE: "http://node2:8080" }
    volumes: ["data2:/var/lib/alignd", "kernels2:/var/cache/alignd"]
  node3:
    <<: *node
    environment: { <<: *settings, ALIGND_ADVERTISE: "http://node3:8080" }
    volumes: ["data3:/var/lib/alignd", "kernels3:/var/cache/alignd"]

  # It holds nothing that the nodes cannot write again, so it saves nothing.
  valkey:
    image: valkey/valkey:9-alpine
    command: [valkey-server, --save, "", --appendonly, "no"]
    restart: unless-stopped

  balancer:
    image: caddy:2-alpine
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    depends_on: [node1, node2, node3]
    ports: ["127.0.0.1:8080:8080"]
    restart: unless-stopped

volumes:
  data1:
  data2:
  data3:
  kernels1:
  kernels2:
  kernels3:
