<?xml version="1.0" encoding="UTF-8"?>
<!-- The libraries that the programs in this folder drive. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lanner</groupId>
  <artifactId>applications</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId><version>2.18.2</version>
    </dependency>
    <dependency>
      <groupId>org.jsoup</groupId><artifactId>jsoup</artifactId><version>1.18.3</version>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId><artifactId>h2</artifactId><version>2.3.232</version>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-compress</artifactId><version>1.27.1</version>
    </dependency>
    <dependency>
      <groupId>org.mozilla</groupId><artifactId>rhino</artifactId><version>1.7.15</version>
    </dependency>
    <dependency>
      <groupId>org.apache.lucene</groupId><artifactId>lucene-core</artifactId><version>10.1.0</version>
    </dependency>
    <dependency>
      <groupId>org.jetbrains</groupId><artifactId>markdown-jvm</artifactId><version>0.7.3</version>
    </dependency>
    <dependency>
      <groupId>org.clojure</groupId><artifactId>clojure</artifactId><version>1.12.0</version>
    </dependency>
  </dependencies>
</project>
