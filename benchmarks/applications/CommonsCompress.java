import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.compressors.CompressorStreamFactory;

/** Commons Compress packs and unpacks text with bzip2 and Snappy, both written in Java. */
final class CommonsCompress {
    public static void main(String[] args) throws Exception {
        byte[] text = new Inputs().words(8000).getBytes(StandardCharsets.UTF_8);
        CompressorStreamFactory codecs = new CompressorStreamFactory();
        Harness.run(args, () -> {
            long sum = 0;
            for (String format : List.of(CompressorStreamFactory.BZIP2, CompressorStreamFactory.SNAPPY_FRAMED)) {
                ByteArrayOutputStream sink = new ByteArrayOutputStream();
                try (OutputStream out = codecs.createCompressorOutputStream(format, sink)) {
                    out.write(text);
                }
                byte[] packed = sink.toByteArray();
                try (InputStream in = codecs.createCompressorInputStream(format, new ByteArrayInputStream(packed))) {
                    if (!Arrays.equals(in.readAllBytes(), text)) throw new AssertionError(format + " changed the text");
                }
                sum = sum * 31 + Arrays.hashCode(packed);
            }
            return sum;
        });
    }
}
