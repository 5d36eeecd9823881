ARG BUILD_IMAGE=maven:3.9.9-eclipse-temurin-17
ARG RUNTIME_IMAGE=eclipse-temurin:17.0.18_8-jre-jammy

FROM ${BUILD_IMAGE} AS build
WORKDIR /build
# Packaging no source fetches every plugin and library, into a layer that only pom.xml invalidates.
COPY pom.xml ./
RUN mvn --batch-mode --quiet -Dquick -Dmaven.test.skip package
COPY src/main src/main
RUN mvn --batch-mode --quiet -Dquick -Dmaven.test.skip package

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title="trtllm-operator" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /build/target/lib /opt/trtllm-operator/lib
COPY bin /opt/trtllm-operator/bin
COPY --from=build /build/target/trtllm-operator.jar /opt/trtllm-operator/
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
EXPOSE 8080 8090
ENTRYPOINT ["/opt/trtllm-operator/bin/trtllm-operator"]
