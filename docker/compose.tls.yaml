# Opens the daemon to other machines, with TLS so that tokens do not travel in the clear.
services:
  quern:
    environment:
      QUERND_TLS_CERT: /run/secrets/tls-cert
      QUERND_TLS_KEY: /run/secrets/tls-key
    secrets: [tls-cert, tls-key]
    ports: !override ["7440:7440"]

secrets:
  tls-cert:
    file: secrets/server.pem
  tls-key:
    file: secrets/server.key
