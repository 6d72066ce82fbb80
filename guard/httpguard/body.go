package httpguard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"

	autherrors "github.com/authguard/authguard/errors"
)

// body is all of a request's body, kept so that it can be read more than once.
type body []byte

func readBody(w http.ResponseWriter, r *http.Request, limit int64) (content body, err error) {
	if r.ContentLength > limit {
		err = &http.MaxBytesError{Limit: limit}
	} else if r.Body != nil {
		content, err = io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	}
	if err == nil {
		return content, nil
	}
	detail := "The body did not arrive whole."
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		detail = fmt.Sprintf("The body is larger than %d bytes.", tooLarge.Limit)
	}
	return nil, &autherrors.Error{Code: autherrors.InvalidRequest, Detail: detail, Cause: err}
}

// rewound returns r, with its body put back to the first byte.
func (b body) rewound(r *http.Request) *http.Request {
	r.Body = io.NopCloser(bytes.NewReader(b))
	return r
}
