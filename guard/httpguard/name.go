package httpguard

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	autherrors "github.com/authguard/authguard/errors"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// findName returns the one name that the request carries, or nothing.
//
// A guesser wins if the handler verifies another name than the one that was charged, and the middleware
// cannot know how the handler reads. So it gathers the name from everywhere, and refuses a request in
// which any two differ or a part cannot be read.
func findName(r *http.Request, body body, field string) (string, error) {
	search := nameSearch{field: field}
	if err := search.inRequest(r, body); err != nil {
		return "", err
	}
	switch names := slices.Compact(search.found); {
	case len(names) == 0:
		return "", nil
	case len(names) > 1:
		return "", search.ambiguous()
	case strings.ContainsRune(names[0], utf8.RuneError):
		// Decoders repair broken text in different ways.
		return "", invalid("The %q is not valid UTF-8.", field)
	default:
		return names[0], nil
	}
}

type nameSearch struct {
	field string
	found []string
}

// isField ignores case just as encoding/json does, to which "ſ" is an "s".
func (s *nameSearch) isField(key string) bool { return strings.EqualFold(key, s.field) }

func (s *nameSearch) ambiguous() error { return invalid("The request has more than one %q.", s.field) }

func (s *nameSearch) inRequest(r *http.Request, body body) error {
	for _, credentials := range r.Header.Values("Authorization") {
		single := http.Request{Header: http.Header{"Authorization": {credentials}}}
		if name, _, ok := single.BasicAuth(); ok {
			s.found = append(s.found, name)
		}
	}
	// Earlier middleware, such as a CSRF check, may have parsed the form and so used up the body.
	for _, parsed := range []url.Values{r.Form, r.PostForm} {
		for key, values := range parsed {
			if s.isField(key) {
				s.found = append(s.found, values...)
			}
		}
	}
	if err := s.inPairs(r.URL.RawQuery); err != nil {
		return err
	}

	if len(body) > 0 {
		return s.inBody(r.Header, body)
	}
	if hadBody := r.ContentLength > 0 || r.ContentLength < 0 && !onlyReads(r); hadBody && len(r.PostForm) == 0 {
		return autherrors.Invalid("The body is empty, or was used up before the login guard could read it.")
	}
	return nil
}

func (s *nameSearch) inBody(header http.Header, body body) error {
	if encoding := strings.Join(header.Values("Content-Encoding"), ","); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return autherrors.Invalid("The body must have no Content-Encoding.")
	}
	if s.hidesInXML(body) {
		return s.unreadable()
	}
	// Joined, two Content-Type lines do not parse.
	declared := strings.Join(header.Values("Content-Type"), ",")
	mediaType, parameters, err := mime.ParseMediaType(declared)

	switch {
	case err != nil && declared != "":
		return s.unreadable()
	case mediaType == multipartType:
		return s.inMultipart(body, parameters["boundary"])
	case mediaType == formType:
		return s.inForm(body)
	case declared == "", mediaType == "text/plain", mediaType == "application/json", strings.HasSuffix(mediaType, "+json"):
		return s.inJSON(body)
	default:
		return s.unreadable()
	}
}

func (s *nameSearch) unreadable() error {
	return invalid("The body must be one JSON object, a percent-encoded form or a multipart form, with a %q.", s.field)
}

// inPairs reads a query or a form. Unlike url.ParseQuery it drops no pair that has a semicolon, since
// behind http.AllowQuerySemicolons the handler would see it.
func (s *nameSearch) inPairs(text string) error {
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '&' || r == ';' }) {
		escapedKey, escapedName, _ := strings.Cut(pair, "=")
		if key, _ := url.QueryUnescape(escapedKey); !s.isField(key) {
			continue
		}
		name, err := url.QueryUnescape(escapedName)
		if err != nil {
			return invalid("The %q is not properly percent-encoded.", s.field)
		}
		s.found = append(s.found, name)
	}
	return nil
}

// inForm also reads JSON that calls itself a form, as a bare `curl -d` sends it.
func (s *nameSearch) inForm(body body) error {
	elsewhere := len(s.found)
	if err := s.inPairs(string(body)); err != nil {
		return err
	}
	// No form encoder leaves these bare, and without them a form is no login in JSON, YAML or TOML.
	if !bytes.ContainsAny(body, "{\r\n") {
		return nil
	}
	if len(s.found) > elsewhere {
		return s.unreadable()
	}
	return s.inJSON(body)
}

func (s *nameSearch) inJSON(body body) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	if opening, _ := decoder.Token(); opening != json.Delim('{') || !json.Valid(body) {
		return s.unreadable()
	}
	// Decoding into a map or a struct would hide all but the last of a repeated key.
	for decoder.More() {
		token, _ := decoder.Token() // The body is valid.
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return s.unreadable()
		}
		if key, _ := token.(string); s.isField(key) {
			var name string
			if err := json.Unmarshal(value, &name); err != nil {
				return invalid("The %q must be a string.", s.field)
			}
			s.found = append(s.found, name)
		}
	}
	return nil
}

func (s *nameSearch) inMultipart(body body, boundary string) error {
	// A preamble, which multipart ignores, would be all that a JSON decoder reads.
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("--"+boundary)) {
		return s.unreadable()
	}
	for parts := multipart.NewReader(bytes.NewReader(body), boundary); ; {
		part, err := parts.NextPart()
		if err == io.EOF { // A wrapped io.EOF means that the body was cut short.
			return nil
		} else if err != nil {
			return s.unreadable()
		}
		if s.isField(part.FormName()) {
			name, err := io.ReadAll(part)
			if err != nil {
				return s.unreadable()
			}
			s.found = append(s.found, string(name))
		}
	}
}

// hidesInXML is whether an XML decoder would find the field. It skips any text before the first
// element, so it finds a document inside a JSON string or a form's value.
func (s *nameSearch) hidesInXML(body body) bool {
	for decoder := xml.NewDecoder(bytes.NewReader(body)); ; {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		element, ok := token.(xml.StartElement)
		if ok && (s.isField(element.Name.Local) || slices.ContainsFunc(element.Attr, func(a xml.Attr) bool { return s.isField(a.Name.Local) })) {
			return true
		}
	}
}
