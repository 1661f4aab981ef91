services:
  elasticsearch:
    image: elasticsearch:9.5.3
    environment:
      discovery.type: single-node
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?Choose a password for Elasticsearch}
      # It publishes no port, so only the other container can reach it.
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ES_JAVA_OPTS: -Xms2g -Xmx2g
    volumes:
      - records:/usr/share/elasticsearch/data
    healthcheck:
      test: ["CMD-SHELL", "curl --silent --fail --user \"elastic:$$ELASTIC_PASSWORD\" 'localhost:9200/_cluster/health?wait_for_status=yellow'"]
      interval: 10s
      retries: 30
    restart: unless-stopped

  dejacheck:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      DEJACHECK_INDEX: http://elasticsearch:9200/factchecks
      DEJACHECK_ES_PASSWORD: ${ELASTIC_PASSWORD}
      DEJACHECK_TOKEN: ${DEJACHECK_TOKEN:?Choose a token of at least 16 characters}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/home/dejacheck
    depends_on:
      elasticsearch:
        condition: service_healthy
    restart: unless-stopped

volumes:
  records:
  models:
