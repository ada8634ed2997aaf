"""The operator's revenue: what each tenant has used."""
