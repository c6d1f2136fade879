# The service and a broker of its own. docs/deploy.md says how to start them.
name: fragvision
services:
  fragvision:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on: [broker]
    env_file:
      - path: secrets.env
        required: false
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?choose a password for the broker}
    volumes:
      - ./site:/etc/fragvision:ro
      - data:/data
      - cache:/cache
    ports:
      - 127.0.0.1:9464:9464
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/health')"]
      start_period: 2m

  broker:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?choose a password for the broker}
    entrypoint: [sh, -ec]
    command:
      - |
        umask 077
        rm -f /tmp/users
        printf 'fragvision:%s\n' "$$MQTT_PASSWORD" > /tmp/users
        mosquitto_passwd -U /tmp/users
        chown mosquitto: /tmp/users
        exec mosquitto -c /mosquitto/config/mosquitto.conf
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - broker:/mosquitto/data
    ports:
      - 127.0.0.1:1883:1883

volumes:
  data:
  cache:
  broker:
