"""The JSON that the review components draw. Its shapes are declared in `labextension/src/components/views.ts`."""
