# torch brings its own CUDA libraries; the host supplies only the driver.
FROM python:3.14-slim
# cu132 needs driver 580 and a Turing card or newer. For an older driver or card, build with TORCH_BUILD=cu126.
ARG TORCH_BUILD=cu132
RUN case ${TORCH_BUILD} in cu132) release=2.16.0 ;; cu126) release=2.14.1 ;; esac \
    && pip install --no-cache-dir "torch==${release}" --index-url https://download.pytorch.org/whl/${TORCH_BUILD}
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
