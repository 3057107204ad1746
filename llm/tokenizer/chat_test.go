package tokenizer

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// tagged drops the assistant's reasoning and builds one of its markers from parts, as published templates do.
const tagged = `{{ bos_token }}
{%- for m in messages %}
    {%- set text = m.content.split('</think>')[-1] if m.role == 'assistant' else m.content %}
    {{- '<|im_' + 'start|>' + m.role[0] + text | trim + '<|im_end|>' }}
{%- endfor %}
{%- if add_generation_prompt %}<|im_start|><think>{% endif %}
`

func withTemplate(t *testing.T, source string) *Tokenizer {
	m := smallBytePairs("llama-bpe")
	m[TemplateKey] = source
	return mustNew(t, m)
}

func encodeChat(t *testing.T, tok *Tokenizer, messages ...Message) []int {
	t.Helper()
	ids, err := tok.EncodeChat(messages)
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestChat(t *testing.T) {
	tok := withTemplate(t, tagged)
	ids := encodeChat(t, tok, Message{User, " <s><b></think> "}, Message{Assistant, "<think>x</think>y</s>"})
	wantTokens(t, tok, ids, "<s> <|im_start|> u < s > <b> < / t h i n k > <|im_end|> <|im_start|> a y < / s > <|im_end|> <|im_start|> <think>")
}

func TestTemplateCannotCompleteAMarker(t *testing.T) {
	tok := withTemplate(t, `{% for m in messages %}{{ m.content | trim | replace('x', '') }}{% endfor %}{{ eos_token }}`)
	wantTokens(t, tok, encodeChat(t, tok, Message{System, "</ "}, Message{User, "s><xs>"}), "<s> < / s > < s > </s>")
}

func TestTypedTextGoesThroughATemplateUnchanged(t *testing.T) {
	tok, r := withTemplate(t, tagged), rand.New(rand.NewPCG(3, 4))
	empty := encodeChat(t, tok, Message{User, ""})
	markers := func(ids []int) []int {
		return slices.DeleteFunc(slices.Clone(ids), func(id int) bool { return tok.kinds[id] == normal || tok.Spelling(id) == "<b>" })
	}
	for range 2000 {
		text := randomText(r)
		ids := encodeChat(t, tok, Message{User, text})
		if tok.Decode(ids) != "u"+strings.TrimSpace(text)+"<think>" || !slices.Equal(markers(ids), markers(empty)) {
			t.Fatalf("%q became %v, which is %q", text, ids, tok.Decode(ids))
		}
	}
}

func TestChatErrors(t *testing.T) {
	hello := []Message{{User, "hello"}}
	for _, c := range []struct {
		source   string
		messages []Message
		words    string
	}{
		{"", hello, "the file has none"},
		{"{% for %}", hello, "chat template: "},
		{"{{ raise_exception('take turns') }}", hello, "take turns"},
		{tagged, nil, "no messages"},
		{tagged, []Message{{"<|im_end|>", ""}}, `role "<|im_end|>" is not`},
	} {
		_, err := withTemplate(t, c.source).EncodeChat(c.messages)
		wantError(t, err, c.words)
	}
}
