package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../.."

// pages returns the text of the README and of each page of the manual, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	texts := map[string]string{}
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		var text []byte
		if err == nil {
			text, err = os.ReadFile(path)
		}
		texts[path] = string(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// Each "$ " line of a console block is run, in a folder of its page's own that has
// the examples. The lines after it must be in its output, in order; "..." is skipped.
func TestTheDocsCommandsPrintWhatTheyShow(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs every command of the manual")
	}
	searchPath := "PATH=" + filepath.Dir(install(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	for path, text := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
				t.Fatal(err)
			}
			for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
				for _, session := range strings.Split("\n"+strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:] {
					command, shown, _ := strings.Cut(session, "\n")
					cmd := exec.Command("sh", "-c", command)
					cmd.Dir, cmd.Env = folder, append(os.Environ(), searchPath)
					output, err := cmd.CombinedOutput()
					if err != nil && !strings.HasPrefix(shown, "rollout: ") {
						t.Errorf("%s: %v\n%s", command, err, output)
					} else if line, ok := missingLine(string(output), shown); ok {
						t.Errorf("%s: the docs show %q, but it prints\n%s", command, line, output)
					}
				}
			}
		})
	}
}

func missingLine(output, shown string) (string, bool) {
	for line := range strings.Lines(shown) {
		if line = strings.TrimSpace(line); line != "..." {
			var found bool
			if _, output, found = strings.Cut(output, line); !found {
				return line, true
			}
		}
	}
	return "", false
}

func TestLinksLeadSomewhere(t *testing.T) {
	link, texts := regexp.MustCompile(`\]\(([^):#\s]+\.\w+)(?:#[^)]*)?\)`), pages(t)
	for path, text := range texts {
		for _, target := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), target[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(texts[filepath.Join(root, "README.md")], "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}
