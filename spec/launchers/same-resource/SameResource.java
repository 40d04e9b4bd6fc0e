import static java.nio.charset.StandardCharsets.UTF_8;

import ca.uhn.fhir.context.FhirContext;
import ca.uhn.fhir.context.FhirVersionEnum;
import ca.uhn.fhir.parser.IParser;
import ca.uhn.fhir.parser.LenientErrorHandler;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Says whether HAPI reads a JSON text and an XML text as the same resource.
 *
 * <p>The argument is a FHIR release, such as 4.0.1. Standard input holds a name, the JSON and the XML,
 * again and again, each after its length in four bytes. Each answer is a line: a verdict, the name and
 * a detail, with tabs between them. The verdict `equivalent` means the same but for the habits of HAPI's
 * parsers that `prepared`, `withPlainTitles` and `levelled` describe.
 */
public class SameResource {
    private static final Pattern TITLE = Pattern.compile(" title=\"[^\"]*\"");
    private static final JsonMapper MAPPER = JsonMapper.builder()
        .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
        .build();

    public static void main(String[] arguments) throws IOException {
        FhirContext context = new FhirContext(FhirVersionEnum.forVersionString(arguments[0]));
        context.setParserErrorHandler(new LenientErrorHandler(false).disableAllErrors());
        context.getParserOptions()
            .setStripVersionsFromReferences(false)
            .setOverrideResourceIdWithBundleEntryFullUrl(false)
            .setAutoContainReferenceTargetsWithNoId(false);
        DataInputStream input = new DataInputStream(new BufferedInputStream(System.in));
        try {
            while (true) {
                System.out.println(judge(context, read(input), read(input), read(input)));
            }
        } catch (EOFException end) {
            System.out.flush();
        }
    }

    private static String read(DataInputStream input) throws IOException {
        return new String(input.readNBytes(input.readInt()), UTF_8);
    }

    private static String judge(FhirContext context, String name, String json, String xml) throws IOException {
        String expected;
        String actual;
        try {
            expected = understanding(context, context.newJsonParser(), json);
        } catch (RuntimeException | Error refusal) {
            return line("json-refused", name, refusal.toString());
        }
        try {
            actual = understanding(context, context.newXmlParser(), xml);
        } catch (RuntimeException | Error refusal) {
            return line("xml-refused", name, refusal.toString());
        }
        if (expected.equals(actual)) {
            return line("same", name, "");
        }
        expected = levelled(understanding(context, context.newJsonParser(), prepared(json)));
        actual = levelled(understanding(context, context.newXmlParser(), withPlainTitles(xml)));
        if (expected.equals(actual)) {
            return line("equivalent", name, "");
        }
        int at = Arrays.mismatch(expected.toCharArray(), actual.toCharArray());
        return line("different", name, around(expected, at) + " <> " + around(actual, at));
    }

    private static String understanding(FhirContext context, IParser parser, String text) {
        return context.newJsonParser().encodeResourceToString(parser.parseResource(text));
    }

    /** HAPI's JSON parser drops an array `_event` unless an array `event` of nulls stands beside it. */
    private static String prepared(String json) throws IOException {
        return edited(json, (object, key) -> {
            if (key.startsWith("_") && object.get(key).isArray() && !object.has(key.substring(1))) {
                ArrayNode nulls = object.putArray(key.substring(1));
                object.get(key).forEach(item -> nulls.addNull());
            } else if (key.equals("div")) {
                object.put(key, withPlainTitles(object.get(key).asText()));
            }
        });
    }

    /** In narrative, HAPI's XML parser ends an attribute at an escaped `>`, and garbles what follows. */
    private static String withPlainTitles(String markup) {
        return TITLE.matcher(markup).replaceAll(title -> Matcher.quoteReplacement(title.group().replace("&gt;", "gt")));
    }

    /**
     * Takes out what HAPI's two parsers treat differently. For JSON it spells out a decimal's exponent, and
     * does not apply XML's rules for line breaks and tabs to the narrative.
     */
    private static String levelled(String json) throws IOException {
        return edited(json, (object, key) -> {
            JsonNode value = object.get(key);
            if (key.equals("div")) {
                object.put(key, value.asText().replaceAll("\r\n|[\r\n\t]", " "));
            } else if (value.isNumber()) {
                object.put(key, value.decimalValue().toPlainString());
            }
        });
    }

    private static String edited(String json, BiConsumer<ObjectNode, String> edit) throws IOException {
        JsonNode tree = MAPPER.readTree(json);
        visit(tree, edit);
        return MAPPER.writeValueAsString(tree);
    }

    private static void visit(JsonNode node, BiConsumer<ObjectNode, String> edit) {
        if (node instanceof ObjectNode object) {
            object.properties().stream().map(Map.Entry::getKey).toList().forEach(key -> edit.accept(object, key));
        }
        node.forEach(child -> visit(child, edit));
    }

    private static String around(String text, int at) {
        return text.substring(Math.max(0, at - 60), Math.min(text.length(), at + 60));
    }

    private static String line(String verdict, String name, String detail) {
        return verdict + "\t" + name + "\t" + detail.replaceAll("[\\t\\r\\n]", " ");
    }
}
