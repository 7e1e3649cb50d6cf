# awk -v version=VERSION -f tidy.awk
# Makes scdoc's output pass `mandoc -T lint`: no paragraph is empty, the title is in capitals, and
# lines of text are folded. The title line also gets the version.
/^\.TH / {
	print $1, toupper($2), $3, $4, "\"stint " version "\""
	after_heading = 1
	next
}

# A break waits until something follows that it would part.
/^\.PP?$/ {
	owed = !after_heading
	next
}

/^\.S[HS] / { owed = 0 }

owed && !/^\.RE$/ {
	print ".PP"
	owed = 0
}

{ after_heading = /^\.S[HS] / }
/^\.(nf|TS)$/ { verbatim = 1 }
/^\.(fi|TE)$/ { verbatim = 0 }

!verbatim && !/^[.']/ {
	while (length > 72 && match(substr($0, 1, 72), /.*[^ \\] [^ .']/)) {
		print substr($0, 1, RLENGTH - 2)
		$0 = substr($0, RLENGTH)
	}
}

{ print }
