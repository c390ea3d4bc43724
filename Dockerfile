ARG PYTHON_IMAGE=python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
WORKDIR /src
COPY requirements requirements
RUN python3 -m venv /opt/builder \
    && /opt/builder/bin/pip install --no-cache-dir --no-deps --require-hashes -r requirements/setup.txt
# pip writes the bytecode, which a read-only container could not.
RUN python3 -m venv /opt/paperlathe \
    && /opt/paperlathe/bin/pip install --no-cache-dir --no-deps --require-hashes -r requirements/runtime.txt
COPY pyproject.toml README.md ./
COPY shared shared
COPY services services
COPY cli cli
# Nothing may be missing but what requirements/excluded.in leaves out.
RUN /opt/builder/bin/hatchling build -t wheel \
    && /opt/paperlathe/bin/pip install --no-cache-dir --no-deps --no-index dist/*.whl \
    && ! /opt/paperlathe/bin/pip check | grep -v -E '^pymupdf \S+ requires (onnxruntime|pymupdf-layout|pymupdf4llm),'

FROM ${PYTHON_IMAGE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin paperlathe \
    && install -d -o 10001 -g 10001 /data
COPY --from=build /opt/paperlathe /opt/paperlathe
# pip would keep each wheel that a job needs in the home, and nothing prunes those.
ENV PATH=/opt/paperlathe/bin:/usr/local/bin:/usr/bin:/bin \
    HOME=/data \
    PIP_NO_CACHE_DIR=1 \
    PAPERLATHE_HOME=/data
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /data
# The only places that are written to.
VOLUME ["/data", "/tmp"]
EXPOSE 8000
# tini reaps what a killed sandbox or converter leaves behind.
ENTRYPOINT ["tini", "--", "paperlathe"]
CMD ["serve", "--host", "0.0.0.0"]
