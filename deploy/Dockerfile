FROM node:24.17.0-bookworm-slim AS base
WORKDIR /opt/catena
COPY package.json package-lock.json ./

FROM base AS dependencies
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund

FROM base AS build
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && chmod +x dist/apps/cli/src/main.js

FROM base
COPY --from=dependencies /opt/catena/node_modules node_modules
COPY --from=build /opt/catena/dist dist
COPY LICENSE ./
RUN ln -s /opt/catena/dist/apps/cli/src/main.js /usr/local/bin/catena \
  && install -d -o node -g node -m 700 /var/lib/catena
# glibc otherwise keeps freed memory for each thread, which can add 200 MB to a worker.
ENV MALLOC_ARENA_MAX=1
ENV NODE_ENV=production \
  CATENA_HOST=0.0.0.0 \
  CATENA_METRICS_PORT=9464 \
  CATENA_DATA_DIR=/data \
  CATENA_STATE_DIR=/var/lib/catena
# The base image's `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /project
EXPOSE 4700 9464
ENTRYPOINT ["catena"]
CMD ["help"]
