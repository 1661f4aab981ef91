FROM python:3.12-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
        tesseract-ocr-ara tesseract-ocr-ben tesseract-ocr-hin tesseract-ocr-kor \
        tesseract-ocr-rus tesseract-ocr-tam tesseract-ocr-tha \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY dejacheck /source/dejacheck
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --torch-backend cpu /source \
    && useradd --create-home dejacheck

USER dejacheck
# The models are fetched on first use. Their graphs are checked against the processor that builds them.
RUN mkdir -p /home/dejacheck/.cache /home/dejacheck/.local/share
VOLUME /home/dejacheck
EXPOSE 8000
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["dejacheck"]
CMD ["serve", "--host", "0.0.0.0"]
