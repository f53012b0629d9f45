# PyPI's torch brings its own CUDA libraries; the host supplies only the driver.
FROM python:3.12-slim
COPY pyproject.toml README.md LICENSE /src/
COPY common /src/common
COPY client /src/client
COPY server /src/server
RUN pip install --no-cache-dir '/src[server,photos]' \
    && useradd --uid 1000 --create-home facelab \
    && install -d -o facelab /data
USER facelab
ENV FACELAB_HOME=/data MPLCONFIGDIR=/tmp/matplotlib
WORKDIR /data
EXPOSE 5555
ENTRYPOINT ["faceserver"]
CMD ["serve", "study", "--device", "cuda"]
