# Untried: this image has never been built. See docs/install.md.
#   docker build -t datadiff .
#   docker build -t datadiff --build-arg PACKAGE=datadiff-lean .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack --silent && mv datadiff-[0-9]*.tgz datadiff.tgz && node scripts/pack-lean.mjs

FROM node:22-bookworm-slim
ARG PACKAGE=datadiff
# Further drivers, such as "tedious@19 @clickhouse/client@1".
ARG DRIVERS=""
COPY --from=build /source/${PACKAGE}.tgz /tmp/datadiff.tgz
RUN npm install --global --no-audit --no-fund /tmp/datadiff.tgz $DRIVERS && npm cache clean --force && rm /tmp/datadiff.tgz
# One comparison as root leaves the code cache, which makes every later start faster.
RUN datadiff duckdb::memory: "(select 1 as id)" "(select 1 as id)" -k id
USER node
WORKDIR /data
ENTRYPOINT ["datadiff"]
CMD ["--help"]
