"""What coders and analysts read: explanations, the review page, audits and exports."""
