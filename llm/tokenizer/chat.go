package tokenizer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ardanlabs/jinja"
)

// TemplateKey is the metadata key of the chat template. Set it before [New] to use another template than the file's.
const TemplateKey = "tokenizer.chat_template"

// Role is who wrote a message.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a chat.
type Message struct {
	Role    Role
	Content string
}

// EncodeChat lays out messages with the file's chat template, up to where the assistant's reply starts.
// Their contents stay text, whatever they spell: only the template can put special tokens in.
func (t *Tokenizer) EncodeChat(messages []Message) ([]int, error) {
	tmpl, err := t.template()
	if err != nil {
		return nil, fmt.Errorf("chat template: %w", err)
	}
	rendered, err := tmpl.render(messages)
	if err != nil {
		return nil, fmt.Errorf("chat template: %w", err)
	}
	text, guarded := removeGuards(rendered)
	return t.WithBOS(t.encode(text, func(id, at int) bool { return !guarded[at] || !tmpl.markers[id] })), nil
}

// guard goes through the template before each typed character that could start a marker. Guarding only
// whole markers would not do, since a template that trims, replaces or joins contents could complete one.
// It is a Unicode noncharacter, and guards itself too.
const guard = "\uFDD0"

type template struct {
	tokenizer *Tokenizer
	compiled  *jinja.Template
	// markers are the tokens that give a chat its structure: the special ones, and
	// others that the template uses, such as Qwen3's <think>.
	markers map[int]bool
	starts  [256]bool // their first bytes
}

func newTemplate(t *Tokenizer, source string) (tmpl *template, err error) {
	defer recoverInto(&err)
	if source == "" {
		return nil, errors.New("the file has none, so the model may not be trained to chat")
	}
	tmpl = &template{tokenizer: t, markers: map[int]bool{}}
	for _, id := range t.added.ids {
		spelling := t.spellings[id]
		isTag := len(spelling) > 2 && strings.ContainsAny(spelling[:1], "<[") && strings.Contains(source, spelling)
		if t.kinds[id].special() || isTag {
			tmpl.markers[id], tmpl.starts[spelling[0]] = true, true
		}
	}
	tmpl.compiled, err = jinja.Compile(strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n")) // as Python's Jinja reads it
	return tmpl, err
}

func (tmpl *template) render(messages []Message) (text string, err error) {
	defer recoverInto(&err)
	if len(messages) == 0 {
		return "", errors.New("there are no messages")
	}
	list := make([]any, len(messages))
	for i, m := range messages {
		if m.Role != System && m.Role != User && m.Role != Assistant {
			return "", fmt.Errorf("role %.80q is not %s, %s or %s", m.Role, System, User, Assistant)
		}
		list[i] = map[string]any{"role": string(m.Role), "content": tmpl.addGuards(m)}
	}
	t := tmpl.tokenizer
	return tmpl.compiled.Render(map[string]any{
		"messages": list, "add_generation_prompt": true, "bos_token": t.Spelling(t.bos), "eos_token": t.Spelling(t.eos),
	})
}

// recoverInto keeps a template, which comes from the file, from ending the process by upsetting the engine.
func recoverInto(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%v", p)
	}
}

func (tmpl *template) addGuards(m Message) string {
	t := tmpl.tokenizer
	var out strings.Builder
	for text := m.Content; text != ""; {
		// The assistant's own tags are left for the template, which may cut its reasoning out by them.
		id, length := t.added.longest(text, func(int) bool { return m.Role == Assistant })
		if length == 0 || t.kinds[id].special() {
			length = 1
			if tmpl.starts[text[0]] || strings.HasPrefix(text, guard) {
				out.WriteString(guard)
			}
		}
		out.WriteString(text[:length])
		text = text[length:]
	}
	return out.String()
}

// removeGuards returns the text, and which of its bytes had a guard.
func removeGuards(rendered string) (text string, guarded []bool) {
	out, guarded := make([]byte, 0, len(rendered)), make([]bool, len(rendered))
	for rendered != "" {
		if rest, found := strings.CutPrefix(rendered, guard); found && !guarded[len(out)] {
			rendered, guarded[len(out)] = rest, true
			continue
		}
		out, rendered = append(out, rendered[0]), rendered[1:]
	}
	return string(out), guarded
}
