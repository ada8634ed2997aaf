FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv && uv venv /opt/makegood
COPY . /source
RUN uv pip install --python /opt/makegood --no-cache --compile-bytecode --constraints /source/constraints.txt "/source[s3]"

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home makegood \
    && install -d -o makegood /data /data/uploads /home/makegood/.cache /home/makegood/backups
COPY --from=build /opt/makegood /opt/makegood
ENV PATH=/opt/makegood/bin:$PATH MAKEGOOD_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/makegood
EXPOSE 8000
ENTRYPOINT ["makegood"]
CMD ["web", "--host", "0.0.0.0"]
